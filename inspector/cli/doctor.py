"""The `doctor` command says why the agent cannot carry on with a session, and saves a mended copy."""

import argparse

from inspector.cli.editing import finish_edit
from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options, add_save_options
from inspector.cli.printing import say
from inspector.operations.plan import examine, repairs
from inspector.operations.reporting import doctor_details
from inspector.operations.results import Diagnosis, where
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
    finish_edit(document.snapshot, proposal, options, [doctor_details(diagnosis)], without_edits=needs_a_copy)


def _describe(diagnosis: Diagnosis) -> None:
    if failed := failed_requests(diagnosis.context.session):
        say(failed)
    say(diagnosis.summary)
    for fault in diagnosis.faults:
        say("\n  " + ": ".join(filter(None, (where(fault), fault.message))))
        say(f"    {fault.remedy}")
