"""The `lost` command lists what the agent's own summaries left out."""

import argparse
import shutil
import sys

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.context.receipts import receipt
from inspector.operations.facts.lost import LostPrompt, lost_facts
from inspector.operations.queries import (
    NOTHING_ESSENTIAL,
    as_prompt,
    compactions,
    what_was_lost,
    why_not_compared,
    why_nothing_comes_back,
)
from inspector.operations.results import ESSENTIAL, LOST_NAMES, Lost
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line

_ROWS_NAMED = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument(
        "--prompt", action="store_true", help="print your rules, decisions and files as a message for the running agent"
    )


def run(options: argparse.Namespace) -> None:
    context = open_document(options).context
    items, numbers, remark = what_was_lost(context), compactions(context.session), why_not_compared(context)
    if options.prompt:
        _print_prompt(as_prompt(items), options.json)
        return
    if options.json:
        if remark and items:
            print(f"warning: {remark}", file=sys.stderr)
        print_json(lost_facts(context.session, items))
        return
    width = max(40, shutil.get_terminal_size((140, 24)).columns - 26)
    for nth, number in reversed(list(enumerate(numbers, 1))):
        say(f"Compaction {nth}: {receipt(context, context.cuts[number])}")
        own = [item for item in items if item.cut == number]
        for item in own:
            say(f"  {LOST_NAMES[item.kind]:<14}{format_estimate(item.tokens):>7}  {one_line(item.title, width)}")
            say(f"{'':25}{_where(item)}{item.reason}")
        say("" if own or not context.cuts[number].rows else "  Nothing of weight seems to be missing.\n")
    advice = why_nothing_comes_back(context.session) or "Bring rows back with `restore FILE --range A:B`."
    lines = [remark, advice if items else ""]
    if any(item.kind in ESSENTIAL for item in items):
        together = (
            "" if why_nothing_comes_back(context.session) else "`restore FILE --lost` brings them back together, and "
        )
        lines.append(f"Your own words and the files: {together}`lost FILE --prompt` prints them for the running agent.")
    for line in filter(None, lines):
        say(line)


def _print_prompt(prompt: str, as_json: bool) -> None:
    if as_json:
        print_json(LostPrompt(prompt))
    elif prompt:
        say(prompt)
    else:
        print(NOTHING_ESSENTIAL, file=sys.stderr)


def _where(item: Lost) -> str:
    numbers = ", ".join(str(row + 1) for row in item.rows[:_ROWS_NAMED])
    more = f" and {len(item.rows) - _ROWS_NAMED:,} more" if len(item.rows) > _ROWS_NAMED else ""
    return f"{'Rows' if len(item.rows) > 1 else 'Row'} {numbers}{more}. " if item.rows else ""
