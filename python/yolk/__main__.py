"""The `yolk` command, as the package's console script and as `python -m yolk`."""

import os
import signal
import sys

from yolk import _native


def main() -> int:
    """Run the command on `sys.argv`, and return its exit status."""
    # Python's own handler would wait for the command to end. An ignored signal stays ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command_line(list(map(os.fsencode, sys.argv[1:])))


if __name__ == "__main__":
    sys.exit(main())
