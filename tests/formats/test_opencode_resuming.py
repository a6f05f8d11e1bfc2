"""The real OpenCode 1 imports and resumes what we save. Needs ../shared/resume, and OPENCODE_BIN as its README says."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from inspector.compaction.snip import snip_range
from inspector.document.saving import save
from tests.support.opening import opened
from tests.support.samples import SHARED, sample


def test_an_imported_copy_sends_the_preview_and_reads_back_with_reported_usage(tmp_path):
    script = SHARED / "resume/opencode.sh"
    if not script.exists() or not os.environ.get("OPENCODE_BIN"):
        pytest.skip("needs ../shared/resume and OPENCODE_BIN")
    document = opened(sample("real/opencode/v1.4.3-short.json"))
    document.apply(snip_range(document.context, document.context.sent[3:8].tolist()))
    copy = save(document.loaded, document.context, tmp_path).address.path
    environment = {**os.environ, "KEEP": "1"}
    done = subprocess.run(["bash", script, copy], capture_output=True, text=True, timeout=180, env=environment)
    home = Path(re.findall(r"^kept (.+)$", done.stderr, re.MULTILINE)[0])
    try:
        assert done.returncode == 0 and "requests: 1 " in done.stderr, done.stderr
        *imported, _probe = opened(home / ".local/share/opencode/opencode.db").session.calls
    finally:
        shutil.rmtree(home)
    for row, message in enumerate(document.session.messages):
        assert not message.tool_id or (message.tool_id in done.stdout) == document.context.is_sent[row]
    assert "transcriptInspector" not in done.stdout
    assert imported[-1].input == document.session.calls[-1].input
