"""Run the program as a process of its own, and exit without Python's slow clean-up."""

import atexit
import os
import sys
from contextlib import suppress

from inspector import main


def _run() -> None:
    status: list[int] = []

    def leave() -> None:
        # Freeing a vocabulary and a long session object by object would add a tenth to a command's time.
        if status:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                with suppress(OSError):
                    stream.flush()
            os._exit(status[0])

    atexit.register(leave)  # Registered first, so that it runs after every other exit handler.
    try:
        status.append(main())
    except SystemExit as stop:
        # argparse exits this way. Leave by the same route, or Python's last flush would complain of a closed pipe.
        status.append(int(stop.code or 0))
    sys.exit(status[0])


if __name__ == "__main__":
    _run()
