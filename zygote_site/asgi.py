"""Pages, REST, sockets and static files. `zygote serve` adds the runner and the timed jobs."""

from zygote_site.startup import configure

configure()

from zygote_site.web.application import Application  # noqa: E402

application = Application()
