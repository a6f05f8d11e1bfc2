"""Real sessions stopped early, each with what its agent went on to use."""

import csv
import re
from itertools import pairwise
from pathlib import Path

from inspector.context.derive import derive
from inspector.model.message import Kind
from inspector.model.session import Action
from tests.support.opening import opened

STOPS = (0.3, 0.45, 0.6, 0.75, 0.9)
FEWEST_CALLS = 30
ROWS_AHEAD = 100
SET_ASIDE = ("135yshr/meow", "PackmindHub/context-evaluator", "chikachow/cyspbot", "desplega-ai/agent-swarm")
"""A third of the corpus's repositories, drawn at random. They are for measuring, so fit and tune nothing on them."""


def sessions(folder, set_aside=None):
    """Each session that the folder's sources.tsv lists, as (repository, name, ledger).

    `set_aside` takes only the repositories that are `SET_ASIDE` if it is true, and only the others if it is false.
    """
    with (Path(folder) / "sources.tsv").open(encoding="utf-8") as file:
        sources = list(csv.DictReader(file, delimiter="\t"))
    for source in sources:
        if set_aside is not None and (source["repository"] in SET_ASIDE) != set_aside:
            continue
        path = Path(folder) / source["file"]
        yield source["repository"], source["file"], opened(path).context.ledger


def talk(context):
    rows = (row for row in context.sent.tolist() if context.kinds[row] not in (Kind.SYSTEM, Kind.THINKING))
    return {row: context.content(row).text for row in rows}


def stops(ledger):
    """Contexts from each stretch between compactions, with the messages that followed as (is a call, text)."""
    compactions = [cut.call for cut in ledger.session.cuts if cut.action is Action.COMPRESS]
    for start, after_end in pairwise([0, *compactions, ledger.next_call + 1]):
        calls = after_end - 1 - start
        if calls < FEWEST_CALLS:
            continue
        whole = derive(ledger, call=start + calls)
        messages = [(row, whole.kinds[row] == Kind.TOOL_CALL, text) for row, text in talk(whole).items()]
        for share in STOPS:
            context = derive(ledger, call=start + int(calls * share))
            newest = max(talk(context))
            yield context, [(is_call, text) for row, is_call, text in messages if row > newest][:ROWS_AHEAD]


def needed(pieces, later):
    """What a later tool call uses before anything else supplies it. `pieces(is_call, text)` gives a set."""
    supplied, used = set(), set()
    for is_call, text in later:
        found = pieces(is_call, text)
        if is_call:
            used |= found - supplied
        supplied |= found
    return used


def unescaped(text):
    return re.sub(r'\\([nt"])', lambda match: {"n": "\n", "t": "\t"}.get(match[1], '"'), text)
