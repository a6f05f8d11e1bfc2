"""What `fit` loses that the agent went on to use, beside clearing the oldest outputs.

usage: python -m tests.benchmarks.fitting CORPUS [--set-aside | --left-out WEIGHTS.json] [--counts OUT.json]

Each stretch of at least 30 calls between compactions is stopped at five points, and its thinking and a share of its
messages' tokens are freed. A name or a line is needed if a tool call among the next 100 messages uses it before
anything else supplies it again. The yardstick frees as many characters by emptying the oldest outputs, then the oldest
calls. With --left-out, which `fit_weights` writes, each session is planned with weights that never saw its repository.
--set-aside measures only the repositories that the weights were not fitted on, and which are otherwise left out.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np

from inspector.compaction.fit.planner import plan_fit
from inspector.model.message import Kind
from tests.benchmarks.stops import needed, sessions, stops, talk, unescaped

SHARES = (0.4, 0.55)


@lru_cache(maxsize=8192)
def names(text):
    found = re.findall(r"[A-Za-z_]\w*(?:[./-]\w+)*", unescaped(text), re.ASCII)
    return {word for word in found if len(word) > 7 and re.search(r"[_./]|[a-z][A-Z]", word)}


@lru_cache(maxsize=8192)
def lines(text):
    bare = (re.sub(r"^\s*\d+[→\t:]", "", line).strip() for line in unescaped(text).split("\n"))
    return {line for line in bare if len(line) > 29}


def yardstick(context, before, characters):
    left = dict(before)
    traffic = [row for row in list(left)[:-12] if context.kinds[row] in (Kind.TOOL_CALL, Kind.TOOL_RESULT)]
    for row in sorted(traffic, key=lambda row: context.kinds[row] == Kind.TOOL_CALL):
        if characters > 0:
            characters -= len(left.pop(row))
    return left.values()


def measure(context, later, tallies):
    before = talk(context)
    needs = {
        pieces: needed(lambda _, text, pieces=pieces: pieces(text), later) & set().union(*map(pieces, before.values()))
        for pieces in (names, lines)
    }
    for share, tally in tallies.items():
        target = context.total - context.by_kind[Kind.THINKING] - int(share * context.tokens[list(before)].sum())
        started = time.process_time()
        plan = plan_fit(context, target)
        proposal = plan.proposal()
        tally.update(plans=1, steps=len(plan.steps), missed=proposal.after.total > target)
        tally.update(milliseconds=round(1000 * (time.process_time() - started)))
        tally.update(uneven=sum(step.saving for step in plan.steps) != proposal.freed)
        tally.update({step.stage.value for step in plan.steps})
        after = talk(proposal.after).values()
        simple = yardstick(context, before, sum(map(len, before.values())) - sum(map(len, after)))
        for pieces, need in needs.items():
            for label, texts in (("lost", after), ("yardstick", simple), ("needed", ())):
                tally[f"{pieces.__name__} {label}"] += len(need.difference(*map(pieces, texts)))


def ratio(tallies, what):
    """Lost against the yardstick, with a 95% interval from drawing whole sessions again."""
    pairs = np.array([[tally[f"{what} lost"], tally[f"{what} yardstick"]] for tally in tallies])
    drawn = pairs[np.random.default_rng(0).integers(len(pairs), size=(4000, len(pairs)))].sum(axis=1)
    low, high = np.percentile(drawn[:, 0] / np.maximum(drawn[:, 1], 1), (2.5, 97.5))
    (lost, simple), need = pairs.sum(axis=0), sum(tally[f"{what} needed"] for tally in tallies)
    return f"{what} {lost} / {simple} of {need} = {lost / max(simple, 1):.2f} ({low:.2f} to {high:.2f})"


def report(counts):
    for share in map(str, SHARES):
        groups = defaultdict(list)
        for session in counts:
            for group in ("all", session["agent"], session["repository"]):
                groups[group].append(Counter(session[share]))
        total = sum(groups["all"], Counter())
        print(f"\n{float(share):.0%}:", {label: n for label, n in total.items() if " " not in label})
        for group, tallies in sorted(groups.items()):
            print(f"  {group}, {len(tallies)} sessions: {ratio(tallies, 'names')}; {ratio(tallies, 'lines')}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--set-aside", action="store_true")
    parser.add_argument("--left-out", type=Path)
    parser.add_argument("--counts", type=Path, help="keep each session's counts, to compare two planners")
    options, counts = parser.parse_args(), []
    for repository, name, ledger in sessions(options.corpus, options.set_aside):
        if options.left_out:
            from inspector.compaction.fit.need import weights

            weights().update(json.loads(options.left_out.read_bytes())[repository])
        tallies = {share: Counter() for share in SHARES}
        for context, later in stops(ledger):
            measure(context, later, tallies)
        if tallies[SHARES[0]]:
            about = {"name": name, "repository": repository, "agent": ledger.session.agent}
            counts.append(about | {str(share): tally for share, tally in tallies.items()})
    if options.counts:
        options.counts.write_text(json.dumps(counts, default=int))
    report(counts)


if __name__ == "__main__":
    main()
