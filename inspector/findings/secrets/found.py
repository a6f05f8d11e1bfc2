"""This module finds the secrets in a session's rows, and turns them into findings or into masks that hide them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from inspector import tools
from inspector.context.row_cache import cached_across_reloads
from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.secrets.scanner import Secret, secrets_in, secrets_in_each
from inspector.model.errors import Progress, no_progress
from inspector.model.masking import Masks, is_machine_made, masked
from inspector.model.message import Kind
from inspector.model.session import Author
from inspector.text.wording import plural


def secrets_among(context: Context, rows: Sequence[int], progress: Progress = no_progress) -> dict[Secret, list[int]]:
    """Map each secret in the original text of these rows to the rows that hold it, unless an edit has masked it."""
    found: dict[Secret, list[int]] = defaultdict(list)
    first: dict[tuple[str, ...], Secret] = {}
    wanted = np.array(rows, dtype=np.int64)
    _secrets_of.fill(context, wanted, _secrets_of_each, progress)
    held = _secrets_of.among(context, wanted)
    for row in filter(held.__contains__, rows):
        for secret in held[row]:
            found[first.setdefault(secret.parts, secret)].append(row)
    return {it: rows for it, rows in found.items() if all(masked(part, context.masks) == part for part in it.parts)}


def secrets_around(context: Context, rows: Iterable[int], progress: Progress = no_progress) -> list[Secret]:
    """Return the secrets that these rows may hold, whether or not they can be recognised in these rows alone.

    A password can be labelled in one row and bare in another, so every row that is sent or that the user cut is
    searched too.
    """
    cut = (row for cut in context.cuts.values() if cut.author is Author.USER for row in cut.rows)
    around = {*rows, *context.sent.tolist(), *cut}
    return list(secrets_among(context, sorted(around), progress))


def secrets_anywhere(context: Context, progress: Progress = no_progress) -> list[Secret]:
    """Return the secrets in every row of a session and in its title, for masking text that leaves the agent.

    A title or the agent's own summary can repeat a password that only the compacted history shows to be one.
    """
    in_rows = secrets_among(context, context.order.tolist(), progress)
    in_title = secrets_in(masked(context.session.title, context.masks))
    return list({secret.parts: secret for secret in (*in_title, *in_rows)}.values())


def count_in(context: Context, rows: Sequence[int], secrets: Sequence[Secret]) -> int:
    """Return how many of these secrets occur in the original text of these rows.

    The rows in which the scan found a secret are read first, as they usually hold them all.
    """
    absent = [masks_for([secret]) for secret in secrets]
    holders = _secrets_of.among(context, np.array(rows, dtype=np.int64)) if secrets else {}
    for row in sorted(rows, key=lambda row: row not in holders):
        if not absent:
            break
        text = context.original(row).text
        absent = [masks for masks in absent if masks.applied(text) == text]
    return len(secrets) - len(absent)


def masks_for(secrets: Iterable[Secret], texts: Iterable[str] = ()) -> Masks:
    """Return the masks that hide these secrets, and any other `texts` that are given."""
    return Masks(tuple(dict.fromkeys([*(part for secret in secrets for part in secret.parts), *texts])))


def secret_findings(context: Context, progress: Progress = no_progress) -> list[Finding]:
    """Return a finding for each secret, even in rows that are no longer sent, since a copy holds those too."""
    findings = []
    for secret, rows in secrets_among(context, context.order.tolist(), progress).items():
        sent = "" if context.is_sent[rows].any() else ", no longer sent"
        why = f"in {plural(len(rows), 'message')}{sent}; Redact masks it in a copy"
        findings.append(Finding(FindingKind.SECRET, tuple(rows), 0, secret.kind, why))
    return findings


def readable(value: Any) -> Iterator[str]:
    """Yield each string in a JSON value as a `key: value` line, for the secret scanner to read.

    The scanner recognises some secrets only by the name before them.
    """
    for key, text in tools.strings_in(value):
        if not (len(text) > 2000 and is_machine_made(text)):
            inner = tools.arguments(text) if text.startswith("{") else None
            yield from readable(inner) if inner else [f"{key}: {text}"]


def _secrets_of_each(context: Context, rows: list[int]) -> list[list[Secret]]:
    return secrets_in_each([_text_to_scan(context, row) for row in rows])


@cached_across_reloads
def _secrets_of(context: Context, row: int) -> list[Secret]:
    return secrets_in(_text_to_scan(context, row))


def _text_to_scan(context: Context, row: int) -> str:
    text = context.original(row).text
    is_json = text.startswith("{") and context.kinds.item(row) in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
    return "\n".join(readable(text)) if is_json else text
