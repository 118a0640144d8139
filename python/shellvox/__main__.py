"""The `shellvox` command."""

import logging
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.basicConfig(format="warning: %(message)s")
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
