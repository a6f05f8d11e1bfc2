"""The `turns` command lists each of the user's requests, with the work that followed it and the answer."""

import argparse
import shutil

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.operations.facts.turns import turn_facts
from inspector.text.numbers import format_estimate, format_money
from inspector.text.wording import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    turns = turn_facts(open_document(options).context)
    if options.json:
        print_json(turns)
        return
    width = max(40, shutil.get_terminal_size((140, 24)).columns - 30)
    for turn in turns:
        rows, size = f"{turn.first}:{turn.last}", format_estimate(turn.tokens) if turn.tokens else "gone"
        say(f"{turn.n:>4} {rows:>13} {size:>7}  {one_line(turn.request, width) or '(before the first request)'}")
        counts = {"tool call": turn.tool_calls, "changed file": len(turn.files_changed), "error": turn.errors}
        work = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
        work = ", ".join(filter(None, (work, format_money(turn.cost) if turn.cost else "")))
        said = (f"You, at row {each.n}: {each.text}" for each in turn.interjections)
        for line in filter(None, (work, *said, turn.answer and f"> {turn.answer}")):
            say(f"{'':28}{one_line(line, width)}")
