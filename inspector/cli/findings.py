"""The `findings` command lists the secrets, the waste and the noise in a session's context."""

import argparse
import sys

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.document.document import Snapshot
from inspector.findings.finding import FINDING_NAMES, Finding, FindingKind, by_kind
from inspector.operations import requests
from inspector.operations.facts.findings import all_findings, finding_facts
from inspector.operations.plan import plan
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    parser.add_argument(
        "--noise-threshold", type=_cosine, metavar="X", help="flag messages that score this much, from 0 to 1"
    )


def run(options: argparse.Namespace) -> None:
    snapshot = open_document(options).snapshot
    context = snapshot.context
    findings, warnings = all_findings(context, options.noise_threshold)
    for warning in warnings:
        print(f"warning: {one_line(warning, 600)}", file=sys.stderr)
    if options.json:
        print_json([finding_facts(finding) for finding in findings])
    elif findings:
        _describe(snapshot, findings)
    else:
        say(f"Nothing in this context of {format_estimate(context.total)} looks like a secret, waste or noise.")


def _cosine(text: str) -> float:
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a score above 0 and up to 1, such as 0.8")


def _describe(snapshot: Snapshot, findings: list[Finding]) -> None:
    for kind, group in by_kind(findings).items():
        is_secret = kind is FindingKind.SECRET
        say(f"{FINDING_NAMES[kind]}: {len(group) if is_secret else format_estimate(sum(it.tokens for it in group))}")
        for finding in group:
            rows = one_line(", ".join(str(row + 1) for row in finding.rows), 12)
            say(f"  {'' if is_secret else format_estimate(finding.tokens):>6}  row {rows:<12} {finding.reason}")
        say()
    if not (findings := [finding for finding in findings if finding.kind is not FindingKind.SECRET]):
        return
    context, freed = snapshot.context, plan(requests.Remedy(findings), snapshot).freed
    effect = (
        f"would free {format_estimate(freed)} of {format_estimate(context.total)}"
        if freed > 0
        else "would free nothing"
    )
    say(f"Acting on {plural(len(findings), 'finding')} {effect}, once stubs and markers are counted.")
