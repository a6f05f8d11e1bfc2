"""`doctor`: why the agent cannot carry on, and a mended copy."""

import argparse
from typing import Any

from inspector.cli.editing import finish_edit
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options, add_save_options
from inspector.cli.printing import say
from inspector.operations.plan import examine, repairs
from inspector.operations.results import Diagnosis, Fault, where
from inspector.text.failures import failed_requests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    add_save_options(parser)


def run(options: argparse.Namespace) -> None:
    document = open_document(options)
    diagnosis = examine(document.snapshot)
    proposal = repairs(diagnosis)
    needs_a_copy = any(fault.by_saving for fault in diagnosis.faults)
    if not options.json:
        _describe(diagnosis)
        if not (proposal.edits or needs_a_copy):
            return
        say()
    keys = {
        "verdict": diagnosis.verdict.value,
        "summary": diagnosis.summary,
        "failures": [failure.message for failure in document.session.failures],
        "problems": [_as_json(fault) for fault in diagnosis.faults],
    }
    finish_edit(document.snapshot, proposal, options, keys, without_edits=needs_a_copy)


def _as_json(fault: Fault) -> dict[str, Any]:
    rows = [row + 1 for row in fault.rows]
    return {"kind": fault.kind, "rows": rows, "message": fault.message, "blocks": fault.blocks, "repair": fault.remedy}


def _describe(diagnosis: Diagnosis) -> None:
    if failed := failed_requests(diagnosis.context.session):
        say(failed)
    say(diagnosis.summary)
    for fault in diagnosis.faults:
        say("\n  " + ": ".join(filter(None, (where(fault), fault.message))))
        say(f"    {fault.remedy}")
