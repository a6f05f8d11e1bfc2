"""Choose between a command and the window, importing only what that one needs."""

import os
import sys
from collections.abc import Sequence

from inspector.cli.commands import COMMANDS, PROGRAM, run_command, window_options
from inspector.cli.options import with_current
from inspector.model.errors import InspectorError


def launch(arguments: Sequence[str] | None) -> int:
    if os.environ.get("TRANSCRIPT_INSPECTOR_COUNTER"):
        from inspector.tokens import counter, tokenizer

        counter.serve(tokenizer.count)
        return 0
    if os.environ.get("TRANSCRIPT_INSPECTOR_WORKER"):
        from inspector.library import workers

        workers.serve()
        return 0
    _stand_in_for_closed_streams()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments and arguments[0] in COMMANDS:
        return run_command(arguments[0], arguments[1:])
    options = window_options(arguments)
    from inspector.ui.app.preflight import start_qt

    try:
        options = with_current(options)
        start_qt(needs_display=options.screenshot is None)
    except InspectorError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 1
    from inspector.ui.app.application import run_window

    return run_window(
        options.files, options.demo, options.screenshot, options.window, options.session, options.for_agent
    )


def _stand_in_for_closed_streams() -> None:
    """Open the null device in place of each standard stream that is missing.

    Python gives None for a stream that the shell closed, and for all three in a windowed program on Windows.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
