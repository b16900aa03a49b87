"""A `zygote` command on a pseudo-terminal, as the foreground job of a person's shell."""

import fcntl
import os
import pty
import re
import select
import struct
import termios
import threading
from contextlib import suppress

from tests.support.processes import wait_for

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    def __init__(self, product, *arguments, **streams):
        self.keyboard, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 30, 120, 0, 0))
        product.env |= {"TERM": "xterm-256color"}
        self.process = product.start(
            *arguments,
            **{"stdin": device, "stdout": device, "stderr": device} | streams,
            preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
        )
        os.close(device)
        self.raw, self.seen, self.gone = b"", 0, False
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while not self.gone:
                if select.select([self.keyboard], [], [], 0.1)[0]:
                    if not (piece := os.read(self.keyboard, 65536)):
                        return
                    self.raw += piece

    @property
    def text(self):
        return ESCAPE.sub("", self.raw.decode(errors="replace"))

    def expect(self, pattern):
        """Waits for this to be shown, after whatever was expected last."""
        try:
            self.seen = wait_for(lambda: re.compile(pattern).search(self.text, self.seen), pattern, 60).end()
        except AssertionError:
            raise AssertionError(f"{pattern!r} is not in:\n{self.text[-3000:]}") from None

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def finish(self):
        code = self.process.wait(60)
        self.reader.join(10)
        self.hang_up()
        return code

    def hang_up(self):
        self.gone = True
        self.reader.join()
        os.close(self.keyboard)
