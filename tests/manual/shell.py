import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.processes import program, stop
from tests.support.served import REPOSITORY, ZYGOTE


class Shell:
    """A reader's bash, with the scripted model in its environment and a folder of its own as `~`."""

    def __init__(self, product):
        for name in ("curl", "jq"):
            program(name, package=name)
        self.product, self.folder = product, product.folder
        (self.folder / "examples").symlink_to(REPOSITORY / "examples")
        programs = self.folder / "bin"
        programs.mkdir()
        commands = {"zygote": ZYGOTE, "python": [sys.executable]}
        for name, command in commands.items():
            (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (programs / name).chmod(0o755)
        (self.folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = product.env | {"HOME": str(self.folder), "PATH": path, "PYTHONPATH": str(REPOSITORY)}

    def run(self, script, **env):
        """What the script prints. Any command that fails, also in a pipe, fails the test."""
        port = self.product.port
        script = script.replace("127.0.0.1:7891", f"127.0.0.1:{port}")
        script = script.replace("zygote serve &", f"zygote serve --port {port} >log 2>&1 &")
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # The trap ends a server that a failed script leaves behind.
        command = ["bash", "-eo", "pipefail", "-c", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"]
        with subprocess.Popen(command, env=self.env | env, cwd=self.folder, start_new_session=True, **pipes) as bash:
            try:
                output, self.errors = bash.communicate()
            finally:
                stop(bash, signal.SIGKILL)
        assert bash.returncode == 0, f"{script}\n{output}\n{self.errors}"
        return output
