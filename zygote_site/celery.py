"""The Celery app of `zygote worker`, which Celery's own tools find with `-A zygote_site.celery`."""

from datetime import timedelta
from typing import Any

from celery.signals import worker_shutting_down

from zygote_site.startup import configure

configure()

from organisms.jobs import Job, all_jobs, celery_app, stopping  # noqa: E402

app = celery_app()
worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)


def register(job: Job[...]) -> None:
    @app.task(name=job.name)
    def run(*args: Any, **kwargs: Any) -> None:
        job.run(*args, **kwargs)

    if job.every:
        app.conf.beat_schedule[job.name] = {
            "task": job.name,
            "schedule": job.every,
            "last_run_at": app.now() - timedelta(seconds=job.every),  # So the first run is at once.
            "options": {"expires": job.every},  # Runs that no worker took in time do not pile up.
        }


for declared in all_jobs():
    register(declared)
