import json
import sys
from pathlib import Path

import pytest

from tests.reach.cast import Cast
from tests.reach.sites import Site
from tests.runtime.conftest import backing  # noqa: F401

ODD_SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("odd_server.py"))]}
SERVERS = {
    "time": {"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]},
    "git": {"command": sys.executable, "args": ["-m", "mcp_server_git"], "env": ["PATH"]},
    "odd": ODD_SERVER | {"env": {"GIVEN": "plain", "API_TOKEN": "${ODD_TOKEN}"}},
    "hasty": ODD_SERVER | {"timeout_seconds": 3, "read_only": ["hang", "wri*"]},
    "absent": {"command": "no-such-program-for-zygote"},
}
OPERATOR_TOOLS = {
    "dates.py": '''
from datetime import date

def days_between(start: date, end: date) -> dict:
    """Count the days from one date to another."""
    if end < start:
        raise ValueError("The end is before the start.")
    return {"days": (end - start).days}

async def crash() -> str:
    """Fail."""
    raise KeyError("INNER-DETAIL")
''',
    "mail.py": '''
from datetime import date
NEEDS_APPROVAL = True

def send_mail(to: str, on: date) -> str:
    """Send a mail."""
    return f"Sent to {to} in {on.year}."
''',
}


@pytest.fixture(scope="session")
def allowed_site():
    with Site() as site:
        yield site


@pytest.fixture
def site(allowed_site):
    """ZYGOTE_ALLOW_PRIVATE lists it, and it stands in for Wikipedia."""
    allowed_site.pages, allowed_site.requests = {}, []
    return allowed_site


@pytest.fixture
def hidden():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def reaching(migrated_product, backing, allowed_site):  # noqa: F811
    env = {"ZYGOTE_ALLOW_PRIVATE": allowed_site.address, "ZYGOTE_WIKIPEDIA_URL": allowed_site.url}
    with migrated_product(ODD_TOKEN="the-odd-token", **env, **backing()) as product:
        profiles = {"clock": ["time__*"], "risky": ["odd__die"]}
        (product.home / "config.yaml").write_text(json.dumps({"external_mcps": SERVERS, "tool_profiles": profiles}))
        (product.home / "tools").mkdir()
        for name, code in OPERATOR_TOOLS.items():
            (product.home / "tools" / name).write_text(code)
        product.serve()
        if "REDIS_URL" in product.env:  # then a worker reads the uploads
            product.start("worker")
        yield product


@pytest.fixture
def new_cast(reaching, model):
    def make():
        user = reaching.user(admin=True)
        user.use(model)
        return Cast(user, model)

    return make


@pytest.fixture
def cast(new_cast):
    return new_cast()
