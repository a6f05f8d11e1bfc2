"""This module gathers the secrets, the waste and the noise in a context, for the `findings` command."""

from typing import NamedTuple

from msgspec import Struct

from inspector.context.view import Context
from inspector.findings.finding import Finding
from inspector.findings.noise.bank import Bank
from inspector.findings.noise.feedback import Lessons, load_lessons
from inspector.findings.noise.model import embedder_for
from inspector.findings.noise.scan import noise, scan
from inspector.findings.secrets.found import secret_findings
from inspector.findings.waste import waste
from inspector.model.errors import InspectorError


class FindingFacts(Struct, kw_only=True):
    kind: str
    rows: list[int]
    tokens: int
    reason: str


class Findings(NamedTuple):
    found: list[Finding]
    warnings: list[str]
    """These sentences say what hampered the search for noise."""


def all_findings(context: Context, noise_threshold: float | None = None) -> Findings:
    """Search the context for secrets, waste and noise, one after another, and return all that is found.

    The window runs the same three searches side by side, so that waste does not wait for the slower two.
    """
    found = secret_findings(context) + waste(context)
    try:
        lessons, warnings = load_lessons(), []
    except InspectorError as error:
        lessons, warnings = Lessons(), [str(error)]
    bank = Bank(embedder_for(lessons.model))
    matches = scan(context, bank, lessons)
    if bank.why_off:
        warnings.append(f"The noise bank is off. {bank.why_off}")
    return Findings(found + noise(context, matches, noise_threshold or bank.threshold(lessons)), warnings)


def finding_facts(finding: Finding) -> FindingFacts:
    rows = [row + 1 for row in finding.rows]
    return FindingFacts(kind=finding.kind.value, rows=rows, tokens=finding.tokens, reason=finding.reason)
