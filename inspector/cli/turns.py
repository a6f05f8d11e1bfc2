"""`turns`: each request with its work and its answer."""

import argparse
import shutil
from typing import Any

import numpy as np

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.context.deeds import failure_of, files_of
from inspector.context.turns import Turn, answer_text, interjection_texts, request_text, turns_of
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    context = open_document(options).context
    turns = turns_of(context.ledger)
    tokens = turns.tokens(context).tolist()
    listed = [{"n": at + 1, "tokens": size, **_facts(context, turns[at])} for at, size in enumerate(tokens)]
    if options.json:
        print_json(listed)
        return
    width = max(40, shutil.get_terminal_size((140, 24)).columns - 30)
    for turn in listed:
        rows, size = f"{turn['first']}:{turn['last']}", format_estimate(turn["tokens"]) if turn["tokens"] else "gone"
        say(f"{turn['n']:>4} {rows:>13} {size:>7}  {one_line(turn['request'], width) or '(before the first request)'}")
        counts = {"tool call": turn["tool_calls"], "changed file": len(turn["files_changed"]), "error": turn["errors"]}
        work = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
        said = (f"You, at row {each['n']}: {each['text']}" for each in turn["interjections"])
        for line in filter(None, (work, *said, turn["answer"] and f"> {turn['answer']}")):
            say(f"{'':28}{one_line(line, width)}")


def _facts(context: Context, turn: Turn) -> dict[str, Any]:
    rows, steps = np.arange(turn.rows.start, turn.rows.stop), turns_of(context.ledger).steps
    said = interjection_texts(context.session, turn)
    return {
        "first": turn.rows.start + 1,
        "last": turn.rows.stop,
        "request": request_text(context.session, turn),
        "interjections": [{"n": row + 1, "text": text} for row, text in said.items()],
        "answer": answer_text(context.session, turn),
        "tool_calls": int((context.kinds[rows] == Kind.TOOL_CALL).sum()),
        "files_changed": list(files_of(context, turn.rows).touched),
        "errors": len(failure_of.among(context, rows)),
        "steps": [row + 1 for row in steps.tolist() if row in turn.rows],
    }
