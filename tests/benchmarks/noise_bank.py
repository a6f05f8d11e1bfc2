"""Precision and recall of the noise bank on model-labelled messages.

    python -m tests.benchmarks.noise_bank [--sessions FOLDER] [--set NAME] [--model NAME] [--sweep] [--mistakes]

Prototypes, lexicon, rules and thresholds are chosen on the development set. Whoever changes them after looking at the
held-out set's mistakes must write a new held-out set.

A message is noise when it is nothing but a greeting, thanks, a farewell, a courtesy, an open offer of help, or a
question about what the assistant remembers of the user, or its denial. A decision, a request, a fact or a question
about the work makes it "keep". The set held-out-memory is mostly of such questions, and of traditional Chinese.
"""

import argparse
import csv
from functools import cache
from pathlib import Path

from inspector.document.loading import load
from inspector.findings.noise.bank import Bank
from inspector.findings.noise.feedback import Lessons
from inspector.findings.noise.model import embedder_for
from inspector.model.session import Address

SETS = Path(__file__).parent / "noise"


def table(name):
    with (SETS / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def written(name):
    """Whether each text is noise."""
    return {line["text"]: line["label"] == "noise" for line in table(name)}


def real(name, folder):
    """Return whether each labelled message of the public sessions in `folder` is noise."""
    lines = table(f"{name}-real")
    return {_text(folder / line["file"], line["id"], line["kind"]): line["label"] == "noise" for line in lines}


@cache
def _session(path):
    return load(Address(path)).ledger.session


def _text(path, record, kind):
    session = _session(path)
    row = next(row for row, message in enumerate(session.messages) if (message.id, message.kind.key) == (record, kind))
    return session.content(row).text.strip()


def flagged(matches, threshold):
    return {text for text, match in matches.items() if match.score >= threshold}


def precision_and_recall(labels, flags):
    right = sum(labels[text] for text in flags)
    return right / max(len(flags), 1), right / sum(labels.values())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sessions", type=Path, help="the samples of docs/public-sessions.md, for their messages too")
    parser.add_argument("--set", default="held-out", choices=["held-out", "held-out-memory", "development"])
    parser.add_argument("--model", default="")
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--mistakes", action="store_true")
    options = parser.parse_args()
    has_real = options.sessions and (SETS / f"{options.set}-real.tsv").exists()
    from_sessions = real(options.set, options.sessions) if has_real else {}
    labels = written(options.set) | from_sessions
    bank = Bank(embedder_for(options.model))
    matches = bank.judge(list(labels), Lessons())
    print(f"{len(labels)} messages, {sum(labels.values())} of them noise, {len(from_sessions)} from real sessions")
    if bank.why_off:
        print(f"The bank is off. {bank.why_off}")
    for threshold in [step / 100 for step in range(50, 100, 5)] if options.sweep else [bank.embedder.threshold]:
        flags = flagged(matches, threshold)
        precision, recall = precision_and_recall(labels, flags)
        wrong = {text for text in flags if not labels[text]}
        print(
            f"{bank.embedder.name} at {threshold:.2f}: precision {precision:.3f}, recall {recall:.3f}; "
            f"{len(flags)} flags, {len(wrong)} wrong, {len(wrong & from_sessions.keys())} of those real"
        )
    flags = flagged(matches, bank.embedder.threshold)
    for text in labels if options.mistakes else ():
        if labels[text] != (text in flags):
            print("missed" if labels[text] else "WRONG ", repr(text), matches.get(text))


if __name__ == "__main__":
    main()
