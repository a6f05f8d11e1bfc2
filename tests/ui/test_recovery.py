"""Two windows on one session keep their unsaved edits apart."""

import subprocess
import sys

import pytest

from inspector.document.recovery import kept_edits
from inspector.document.recovery_files import recovery_paths
from inspector.model.session import Address
from inspector.ui.features.recovery import RecoveryFile
from tests.support.logs import ClaudeLog, coding_session

CRASH = """
import os, pathlib, sys
from inspector.model.session import Address
from inspector.ui.features.recovery import RecoveryFile
file = RecoveryFile(Address(pathlib.Path(sys.argv[1])))
os._exit(len(file.take_over()))
"""


@pytest.fixture
def address(driver, tmp_path):
    driver.open(path := coding_session(ClaudeLog()).write(tmp_path / "s.jsonl"))
    driver.select_rows(10, 18)
    driver.press("Apply")
    return Address(path)


def test_a_running_windows_edits_are_neither_offered_nor_overwritten(address):
    (first,) = recovery_paths(address)
    steps, other = kept_edits(first), RecoveryFile(address)
    assert other.take_over() == []
    other.store(steps * 2)
    assert [len(kept_edits(path)) for path in recovery_paths(address)] == [2, 1]
    other.store([])
    other.release()
    assert recovery_paths(address) == [first] and kept_edits(first) == steps


def test_the_edits_of_a_process_that_died_are_offered(address):
    steps, other = kept_edits(*recovery_paths(address)), RecoveryFile(address)
    other.store(steps * 2)
    other.release()
    assert subprocess.run([sys.executable, "-c", CRASH, address.path]).returncode == 2
    assert other.take_over() == steps * 2
    other.release()
