"""`list` and `context`: the rows of a session."""

import argparse
import shutil
from typing import Any

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.context.deeds import poll_headline
from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.model.message import State
from inspector.text.headlines import headline, speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    as_sent = options.command == "context"
    context = open_document(options, everything=not as_sent).context
    rows = (context.sent if as_sent else context.order).tolist()
    if options.json:
        print_json([_as_json(context, row, as_sent) for row in rows])
        return
    width = shutil.get_terminal_size((140, 24)).columns
    for row in rows:
        say(_as_line(context, row, as_sent, width))


def _tokens(context: Context, row: int, as_sent: bool) -> int:
    return int(context.tokens[row] if as_sent else context.sizes[row])


def _as_json(context: Context, row: int, as_sent: bool) -> dict[str, Any]:
    message = context.message(row)
    return {
        "n": row + 1,
        "id": message.id,
        "kind": message.kind.key,
        "state": context.state(row).key,
        "tokens": _tokens(context, row, as_sent),
        "tool": message.tool or None,
        "text": (context.content(row) if as_sent else context.original(row)).text,
    }


def _as_line(context: Context, row: int, as_sent: bool, width: int) -> str:
    message, state = context.message(row), context.state(row)
    if row in context.dividers:
        text = f"== {receipt(context, context.cuts[context.dividers[row]])} =="
    else:
        content = context.content(row) if as_sent else context.original(row)
        text = poll_headline(context, row) or headline(message, content, context.session.project)
    mark = "" if state is State.LIVE else f"({state.key}) "
    size = format_estimate(_tokens(context, row, as_sent))
    start = f"{row + 1:>5}  {one_line(speaker(message), 12):<12}{size:>7}  {mark}"
    return start + one_line(text, max(20, width - len(start)))
