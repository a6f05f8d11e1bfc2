"""The changes that a call spells out, in each way that agents write them."""

import json

import pytest

from inspector.tools.changes import ChangedFile, changes

PATCH = '*** Begin Patch\n*** Update File: a.py\n@@\n-say("a\\n")\n+say("b")\n*** Delete File: b.py\n*** End Patch'


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("apply_patch", PATCH),
        ("apply_patch", json.dumps({"patchText": PATCH})),
        ("shell", json.dumps({"command": ["apply_patch", PATCH]})),
        ("exec_command", json.dumps({"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"})),
        ("exec", f"const patch = {json.dumps(PATCH)};\nawait tools.apply_patch(patch);"),
    ],
)
def test_a_patch_is_found_however_it_is_carried(tool, text):
    assert changes(tool, text) == [
        ChangedFile("a.py", ['-say("a\\n")', '+say("b")']),
        ChangedFile("b.py", [], deletes_file=True),
    ]


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        ({"old_string": "a\nb", "new_string": "a\nc"}, [" a", "-b", "+c"]),
        ({"edits": [{"oldText": "a", "newText": "b"}, {"oldText": "c", "newText": ""}]}, ["-a", "+b", "@@", "-c"]),
        ({"content": "a\nb\n"}, ["+a", "+b"]),
    ],
)
def test_a_replacement_or_a_new_file_is_a_diff(given, lines):
    assert changes("edit", json.dumps({"path": "a.py", **given})) == [ChangedFile("a.py", lines)]


@pytest.mark.parametrize(("tool", "given"), [("Grep", {"pattern": PATCH}), ("Edit", {"edits": [1], "content": 2})])
def test_other_calls_change_nothing(tool, given):
    assert changes(tool, json.dumps(given)) == []
