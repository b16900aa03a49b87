"""Runs the commands of the example's README, and checks that each prints what the comment beneath it says."""

import re
import shlex
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.served import REPOSITORY, ZYGOTE


@pytest.fixture
def site(tmp_path):
    (tmp_path / "tides.txt").write_text("The tide turns at noon.")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.timeout(300)
def test_the_walkthrough(new_product, site, tmp_path):
    product = new_product(ZYGOTE_ALLOW_PRIVATE=site)
    admin = product.user(admin=True)
    product.serve()
    blocks = "".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "examples/lanes/README.md").read_text(), re.DOTALL))
    export = f'zygote tissue export "$ID" {shlex.quote(str(tmp_path / "out"))}'
    script = f'zygote() {{ {shlex.join(ZYGOTE)} "$@"; }}\n{blocks}\n{export}'
    env = product.env | {"ZYGOTE": product.url, "TOKEN": admin.token, "PAGE": f"http://{site}/tides.txt"}

    done = subprocess.run(["sh", "-ec", script], env=env, cwd=REPOSITORY, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    promised = re.findall("^# (.*)", blocks, re.MULTILINE)
    assert len(promised) == 5 and re.search(".*".join(map(re.escape, promised)), done.stdout, re.DOTALL), done.stdout
    assert "The tide turns at noon." in done.stdout
    assert sorted(path.name for path in (tmp_path / "out/nodes").iterdir()) == ["door", "fetch", "refused"]
