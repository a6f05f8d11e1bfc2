"""Fit the weights by which Fit tells what the agent will need again, and write them to resources/.

usage: python -m tests.benchmarks.fit_weights CORPUS [--left-out OUT.json]

Sessions are stopped early. A line is needed if a tool call among the next 100 messages uses it before anything else
supplies it again. The repositories that are set aside are not read. --left-out also writes, for each of the others,
weights that were fitted without it.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from inspector.compaction.fit.need import (
    LINE_FEATURES,
    PIECE_FEATURES,
    WEIGHTS_FILE,
    LineOrigin,
    distinct_lines,
    lines_of,
)
from inspector.storage import resource
from inspector.text.lines import lines_in
from tests.benchmarks.stops import needed, sessions, stops

NAMES = [*map(str, LineOrigin), *PIECE_FEATURES, *LINE_FEATURES]
MEANINGS = {
    "file": "a file that was read, or shown after an edit",
    "search": "what a search found",
    "printout": "what a command printed",
    "report": "the answer of any other tool",
    "change": "the agent's own edit or written file",
    "command": "its own command",
    "request": "its arguments for any other tool",
    "talk": "a message, or injected context",
    "age": "log(1 + calls since)",
    "requests": "log(1 + the user's requests since)",
    "mentions": "log(1 + names in its block that were said or planned, a half for one 20 calls ago)",
    "size": "log(tokens of its message / 1000)",
    "shared": "the share of its block's lines that are also elsewhere",
    "copies": "log(blocks that hold the line)",
    "length": "log(characters / 40)",
}
HEAD = """\
# The log-odds that an agent needs a line again: the weight of its source, plus each other weight times its feature.
# Written by `python -m tests.benchmarks.fit_weights` from {sessions} public sessions of {repositories} repositories.
version = 1

[weights]
"""
ONE_IN = 10
"""Lines that are not needed are so many that a sample of them does."""
USUAL_NEED = 20
RIDGE, ROUNDS = 1.0, 25


def quoted(is_call, text):
    """The hashes of a text's lines. A patch quotes the lines of a file, as well as those of an earlier patch."""
    return {*distinct_lines(text, is_call), *map(hash, lines_in(text, is_call))}


def examples(context, later, random):
    """The features of some copies of lines, whether each was needed, and how much it counts."""
    lines = lines_of(context)
    used = np.isin(lines.hashes, list(needed(quoted, later)))
    taken = used[lines.line_of_copy] | (random.integers(ONE_IN, size=len(lines.line_of_copy)) == 0)
    piece, line = lines.piece_of_copy[taken], lines.line_of_copy[taken]
    sources = np.array([[each.source is source for source in LineOrigin] for each in lines.pieces])
    features = np.hstack([sources[piece], lines.piece_features[piece], lines.line_features[line]])
    # One rewritten file needs hundreds of lines at once, which is one event and not hundreds.
    counts = np.where(used[line], min(1, (USUAL_NEED / max(1, used.sum())) ** 0.5), ONE_IN)
    # A line counts once among its copies, and less again the more it has, as it is then seldom at stake.
    return features, used[line], counts / lines.copies[line] ** 2


def fitted(found):
    """Logistic regression, by Newton's method."""
    features, used, counts = (np.concatenate(column) for column in zip(*found, strict=True))
    prior = np.array([-4.0 * (name in list(LineOrigin)) for name in NAMES])
    weights = prior.copy()
    for _ in range(ROUNDS):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * (counts * chances * (1 - chances))) @ features + RIDGE * np.eye(len(NAMES))
        weights += np.linalg.solve(curvature, features.T @ (counts * (used - chances)) - RIDGE * (weights - prior))
    return dict(zip(NAMES, weights.round(2).tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--left-out", type=Path)
    options, found, random = parser.parse_args(), defaultdict(list), np.random.default_rng(0)
    names = set()
    for repository, name, ledger in sessions(options.corpus, set_aside=False):
        for context, later in stops(ledger):
            found[repository].append(examples(context, later, random))
            names.add(name)

    def without(left_out):
        return fitted([each for repository, among in found.items() if repository != left_out for each in among])

    text = HEAD.format(sessions=len(names), repositories=len(found))
    text += "".join(f"{f'{name} = {weight:.2f}':<18}# {MEANINGS[name]}\n" for name, weight in without(None).items())
    resource(WEIGHTS_FILE).write_text(text, encoding="utf-8")
    print(text)
    if options.left_out:
        options.left_out.write_text(json.dumps({repository: without(repository) for repository in found}))


if __name__ == "__main__":
    main()
