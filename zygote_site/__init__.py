"""Zygote's settings, server and command. `from zygote_site import ask` runs a prompt from a script or a notebook."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zygote_site.asking import ask, resume

__all__ = ["ask", "resume"]


def __getattr__(name: str) -> Any:
    """Lazy, so that `zygote --help` imports neither Django nor asyncio."""
    if name not in __all__:
        raise AttributeError(name)
    from zygote_site import asking

    return getattr(asking, name)
