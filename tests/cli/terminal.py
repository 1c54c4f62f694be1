"""The yolk command on a pseudo-terminal."""

import contextlib
import os
import pty
import re
import select
import signal
import termios
import time
from pathlib import Path

from tests.driver.command import YOLK

PATIENCE_SECONDS = 120


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.01)


class Terminal:
    """One run of yolk in the scratch directory of a CommandTest, ended with that test."""

    def __init__(self, test, *arguments, command=(YOLK,), **variables):
        environment = {"TERM": "xterm", "HOME": str(test.directory)} | variables
        self.unread = ""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(test.directory)
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background job inherits it ignored.
            termios.tcsetwinsize(0, (24, 100))
            variables = os.environ | {"XDG_STATE_HOME": ""} | environment
            os.execve(command[0], [*command, *arguments], variables)
        test.addCleanup(self.close)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def enter(self, keys):
        """Type at the REPL's next prompt, once the line editor has taken the terminal over."""
        self.expect(r"yolk> |  \.\.\. ")
        wait_until(lambda: not termios.tcgetattr(self.fd)[3] & termios.ICANON, "the line editor")
        self.type(keys)

    def interrupt(self):
        """Type Ctrl-C once yolk waits for a key. The line editor misses one between its reads."""
        status = Path(f"/proc/{self.pid}/status")
        wait_until(lambda: "State:\tS" in status.read_text(), "a read")
        self.type("\x03")

    def expect(self, pattern):
        """Return what is shown up to the end of the next match."""
        while not (found := re.search(pattern, self.unread)):
            assert self.read(), f"no {pattern!r} in {self.unread!r}"
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown

    def finish(self):
        """Return the exit status and the rest of what is shown."""
        while self.read():
            pass
        _, status = os.waitpid(self.pid, 0)
        self.pid = None
        return os.waitstatus_to_exitcode(status), self.unread

    def read(self):
        ready, _, _ = select.select([self.fd], [], [], PATIENCE_SECONDS)
        assert ready, f"nothing follows {self.unread!r}"
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            data = os.read(self.fd, 1 << 16)
            self.unread += data.decode(errors="replace")
            return bool(data)
        return False

    def close(self):
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.fd)
