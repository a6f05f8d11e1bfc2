"""The tokens that each kind of finding would free in a folder of sessions, net of stubs and markers.

    python -m tests.benchmarks.findings_table FOLDER [--list]

Each session is taken at its largest context, which is when somebody would ask what can go.
"""

import argparse
from collections import Counter
from pathlib import Path

from inspector.compaction.fix_findings import remedy
from inspector.context.derive import derive
from inspector.findings.finding import FindingKind, by_kind
from inspector.findings.noise.bank import Bank
from inspector.findings.noise.builtin import BuiltInEmbedder
from inspector.findings.noise.feedback import Lessons
from inspector.findings.noise.scan import noise, scan
from inspector.findings.waste import waste
from tests.support.opening import opened


def freed(context, findings):
    """Without the later thinking that any edit costs in some agents."""
    after = remedy(context, findings).after
    return context.total - after.total - int(context.tokens[after.dropped].sum())


def line(name, context_tokens, tokens, numbers):
    cells = [f"{tokens[kind]:,} ({numbers[kind]})" if numbers[kind] else "" for kind in FindingKind]
    return f"| {name} | {context_tokens:,} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="with a folder of session files for each agent")
    parser.add_argument("--list", action="store_true", help="print each finding, to be read against the session")
    options = parser.parse_args()
    bank, all_tokens, all_numbers, contexts = Bank(BuiltInEmbedder()), Counter(), Counter(), []
    print(f"| Session | Context | {' | '.join(FindingKind)} |\n{'| --- ' * (len(FindingKind) + 2)}|")
    for path in sorted(options.folder.glob("*/*.json*")):
        ledger = opened(path).context.ledger
        context = derive(ledger, call=int(ledger.totals.argmax()))
        findings = waste(context) + noise(context, scan(context, bank, Lessons()), bank.embedder.threshold)
        tokens = {kind: freed(context, group) for kind, group in by_kind(findings).items()}
        numbers = Counter(finding.kind for finding in findings)
        if findings:
            print(line(f"{path.parent.name}/{path.stem}", context.total, tokens, numbers))
        for finding in findings if options.list else ():
            print(f"    {finding.kind} {[row + 1 for row in finding.rows]} {finding.tokens}: {finding.reason}")
        all_tokens.update(tokens)
        all_numbers.update(numbers)
        contexts.append(context.total)
    print(line(f"All {len(contexts)} sessions", sum(contexts), all_tokens, all_numbers))


if __name__ == "__main__":
    main()
