"""`stats`: how full the context is, and with what."""

import argparse
from typing import Any

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.context.parts import Part, parts
from inspector.document.document import Document
from inspector.replay.running_sum import present_sum
from inspector.text.failures import failed_requests
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import one_line, plural

_BAR = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    document = open_document(options)
    lines = _parts(document, options)
    if options.json:
        print_json(_as_json(document, lines))
    else:
        _describe(document, lines)


def _parts(document: Document, options: argparse.Namespace) -> list[Part]:
    """With a preset that counts in its own way, a last part brings the sum to that count."""
    lines = parts(document.context)
    if options.preset:
        from inspector.operations.queries import safety_of

        if difference := safety_of(options.preset).size(document.context) - document.context.total:
            lines.append(Part("preset_estimate", "The preset's own estimate", difference))
    return lines


def _running_sum(document: Document) -> int | None:
    stage = document.policy.compress
    return present_sum(document.context, stage).now if stage.running_sum else None


def _as_json(document: Document, lines: list[Part]) -> dict[str, Any]:
    session, total, window = document.session, sum(part.tokens for part in lines), document.window
    return {
        "format": session.format,
        "model": session.model or None,
        "title": document.title,
        "window": window.size,
        "window_source": window.source,
        "compacts_at": document.compacts_at,
        "running_sum": _running_sum(document),
        "context_tokens": total,
        "last_call_tokens": next((call.input for call in reversed(session.calls) if call.input), None),
        "peak_tokens": session.peak_tokens,
        "compactions": session.compactions,
        "rows": len(session.messages),
        "calls": len(session.calls),
        "parts": {part.key: part.tokens for part in lines},
        "failures": [failure.message for failure in session.failures],
        "warnings": [
            {"line": problem.line, "message": problem.message} for problem in document.context.ledger.warnings
        ],
    }


def _describe(document: Document, lines: list[Part]) -> None:
    session, total, window = document.session, sum(part.tokens for part in lines), document.window
    say(" · ".join(one_line(part) for part in (document.title, session.agent, session.model) if part))
    if failed := failed_requests(session):
        say(f"\n{failed}\n`doctor` looks for the cause.")
    share = total / window.size
    say(f"\n{format_estimate(total)} of {format_tokens(window.size)} ({share:.0%}); window {window.reason}")
    line = document.compacts_at
    if line and (running_sum := _running_sum(document)) is not None:
        when = f"when the tokens of its calls add up to {format_tokens(line)}"
        say(f"{session.agent} compacts {when}. That running sum is {format_estimate(running_sum)} now.\n")
    else:
        say(f"{session.agent} compacts at {format_estimate(line)}.\n" if line else "")
    for part in lines:
        if part.tokens:
            bar = "#" * round(_BAR * max(part.tokens, 0) / max(total, part.tokens, 1))
            say(f"  {part.name:<27}{format_estimate(part.tokens):>7}  {bar}".rstrip())
    facts = [plural(len(session.messages), "row"), plural(len(session.calls), "call")]
    facts.append(plural(session.compactions, "compaction"))
    facts.append(f"largest call {format_tokens(session.peak_tokens)}" if session.peak_tokens else "no usage reported")
    say("\n" + ", ".join(facts))
