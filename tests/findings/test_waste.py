import base64
import io
import json

import PIL.Image
import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.fix_findings import remedy
from inspector.context.derive import after, derive
from inspector.findings.waste import waste
from inspector.model.edits import Pin
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import DEMO, ask, opened, saved_and_reopened


def source(first=1, last=200, changed=(), numbered=True, shift=0):
    lines = {n: f"value_{n} = {'new' if n in changed else 'old'}_helper({n})" for n in range(first, last + 1)}
    return "\n".join(f"{n + shift:>6}\t{line}" if numbered else line for n, line in lines.items())


def read(text, path="/home/dev/shop/app.py", **part):
    return ("Read", {"file_path": path, **part}, text)


def codex(command, output, code=0, folder="/home/dev/shop", seconds=0.1):
    head = f"Chunk ID: 1a\nWall time: {seconds} seconds\nProcess exited with code {code}\nOutput:\n"
    return ("exec_command", {"cmd": command, "workdir": folder}, head + output)


def edit(old, new, *outcome):
    return ("Edit", {"file_path": "/home/dev/shop/app.py", "old_string": old, "new_string": new}, *outcome)


WRITE = ("Write", {"file_path": "/home/dev/shop/app.py", "content": words("Rewritten")}, "File written.")
FILLER = [("Bash", {"command": f"echo {number}"}, str(number)) for number in range(12)]


@pytest.fixture
def context_of(tmp_path):
    def build(*calls):
        """Call number n is at row 2n + 1, and its result at the next."""
        log = ClaudeLog()
        log.user("Mend the shop.")
        for call in calls:
            log.reply(calls=[call])
        log.reply("Mended.")
        return opened(log.write(tmp_path / "session.jsonl")).context

    return build


def found(context):
    return [(finding.kind, finding.rows, finding.keeps) for finding in waste(context)]


def test_ordinary_work_has_no_findings(tmp_path):
    assert waste(opened(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")).context) == []


def test_the_newest_copy_of_an_output_stays(context_of):
    context = context_of(*[("Bash", {"command": "git log"}, words("Commits"))] * 3)
    assert found(context) == [("repeated", (2, 4), 6)]
    assert waste(context)[0].tokens == context.tokens[2] + context.tokens[4]


def test_timing_does_not_hide_a_repeat_but_an_exit_code_does(context_of):
    assert found(context_of(codex("ls", words("A")), codex("ls", words("A"), seconds=2))) == [("repeated", (2,), 4)]
    assert found(context_of(codex("ls", words("A")), codex("ls", words("A"), code=1))) == []


@pytest.mark.parametrize(
    ("early", "later"),
    [
        (read(source()), read(source(changed=[9]))),
        (read(source(40, 90), offset=40, limit=51), read(source(changed=[40]))),
        (read(source(40, 90), offset=40, limit=51), read(source(20, 120, [60], shift=7), offset=27, limit=101)),
        (read(source()), codex("cat app.py", source(changed=[3], numbered=False))),
        (codex("sed -n '40,90p' app.py", source(40, 90, numbered=False)), codex("nl -ba app.py", source())),
        (("read", {"path": "app.py"}, source(numbered=False)), ("read", {"path": "./app.py"}, source(1, 210))),
    ],
)
def test_a_read_is_superseded_by_one_that_covers_it(context_of, early, later):
    assert found(context_of(early, later)) == [("superseded", (2,), 4)]


@pytest.mark.parametrize(
    "later",
    [
        pytest.param(read(source(201, 300), offset=201), id="another part"),
        pytest.param(read(source(1, 150), limit=150), id="a smaller part"),
        pytest.param(read(source(changed=[9]), path="/home/dev/shop/lib/app.py"), id="another file"),
        pytest.param(codex("cat app.py", source(changed=[9]), folder="/home/dev/other"), id="another folder"),
        pytest.param(read("File unchanged since last read."), id="a notice"),
        pytest.param((*read("Permission denied"), True), id="a failure"),
        pytest.param(read(source(1, 150) + "\n\n[Showing lines 1-150 of 200.]"), id="cut short"),
        pytest.param(codex("cat app.py", f"{source(1, 80)}…900 tokens truncated…{source(120)}"), id="with a gap"),
        pytest.param(codex("cat app.py | grep old", source(changed=[9])), id="filtered"),
        pytest.param(edit("value_1", "value_one", "Updated."), id="an edit"),
        pytest.param((*WRITE, True), id="a failed write"),
        pytest.param(("Write", {**WRITE[1], "append": True}, "Appended."), id="an append"),
    ],
)
def test_a_read_is_not_superseded_by(context_of, later):
    assert found(context_of(read(source()), later)) == []


def test_a_read_that_reaches_the_agents_limit_is_not_the_whole_file(context_of):
    assert found(context_of(read(source(900, 2100), offset=900), read(source(1, 2000)))) == []


def test_a_whole_write_supersedes_a_read_only_while_its_text_is_sent(context_of):
    context = context_of(read(source()), WRITE)
    assert found(context) == [("superseded", (2,), 3)]
    assert found(clear_rows(context, [3]).after) == []


def test_a_copy_that_was_cleared_or_is_yet_to_come_supersedes_nothing(context_of):
    context = context_of(read(source()), read(source()))
    assert found(context) == [("repeated", (2,), 4)]
    assert found(clear_rows(context, [4]).after) == []
    assert found(derive(context.ledger, call=1)) == []
    assert found(after(context, Pin((2,)))) == []


def test_a_failure_can_go_once_the_same_command_works(context_of):
    failure, success = codex("pytest", words("Traceback"), code=1), codex("pytest", "ok")
    assert found(context_of(failure, *FILLER[:6], success)) == [("retried", (2,), 16)]
    assert found(context_of(success, failure)) == []
    assert found(context_of(failure, codex("pytest -k other", "ok"))) == []
    running = ("exec_command", success[1], "Wall time: 1 seconds\nProcess running with session ID 4\nOutput:\n")
    assert found(context_of(failure, running)) == []


def test_a_failed_edit_goes_with_its_arguments_unless_the_user_refused_it(context_of):
    attempt, retry = (words("Old"), words("New")), edit(words("Old") + " more", words("New"), "Updated.")
    assert found(context_of(edit(*attempt, "String not found.", True), retry)) == [("retried", (1, 2), 4)]
    assert found(context_of(edit(*attempt, "String not found.", True), edit("a", "b", "Updated."))) == []
    assert found(context_of(edit(*attempt, "The user doesn't want to proceed: use tabs.", True), retry)) == []


def test_an_oversized_output_is_left_alone_while_it_is_new(context_of):
    huge = ("Bash", {"command": "cat build.log"}, words("Log", 3000))
    assert found(context_of(huge)) == []
    context = context_of(huge, *FILLER[:3])
    assert found(context) == [("oversized", (2,), None)]
    preview = remedy(context, waste(context)).after.content(2).text
    assert preview.startswith("Log log0") and len(preview) < 2200


def test_the_newest_screenshot_ages_more_slowly(tmp_path):
    def screenshots_then(calls):
        log = ClaudeLog()
        for colour in ("red", "blue"):
            file = io.BytesIO()
            PIL.Image.new("RGB", (800, 600), colour).save(file, "PNG")
            picture = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(file.getvalue()).decode()}
            log.add("user", message={"role": "user", "content": [{"type": "image", "source": picture}]})
            log.reply("I see it.")
        for call in FILLER[:calls]:
            log.reply(calls=[call])
        return sorted(found(opened(log.write(tmp_path / "session.jsonl")).context))

    assert screenshots_then(0) == []
    assert screenshots_then(4) == [("old_screenshot", (0,), None)]
    assert screenshots_then(12) == [("old_screenshot", (0,), None), ("old_screenshot", (2,), None)]


def test_acting_on_every_finding_leaves_none_and_saves_as_previewed(tmp_path):
    document = opened(DEMO)
    findings = waste(document.context)
    rows = [row for finding in findings for row in finding.rows]
    assert len(rows) == len(set(rows)) and len({finding.kind for finding in findings}) == 5
    proposal = remedy(document.context, findings)
    assert proposal.rows == tuple(sorted(rows))
    assert proposal.freed > 0.8 * sum(finding.tokens for finding in findings)
    document.apply(proposal)
    assert waste(document.context) == []
    assert saved_and_reopened(document, tmp_path).context.total == pytest.approx(proposal.after.total, rel=0.02)


def test_the_command_counts_rows_from_one(context_of, capsys):
    context = context_of(read(source()), WRITE)
    reason = "Read app.py: written anew in full at row 4."
    expected = {"kind": "superseded", "rows": [3], "tokens": context.tokens[2], "reason": reason}
    assert ask(capsys, "findings", context.session.address.path) == [expected]


def test_pieces_of_a_file_are_superseded_but_supersede_nothing(context_of):
    bare = {"numbered": False}
    pieces = codex(
        "cd src && sed -n '1,60p' app.py; sed -n '140,200p' app.py",
        source(1, 60, **bare) + "\n" + source(140, 200, **bare),
    )
    whole = codex("cat src/app.py", source(**bare))
    assert found(context_of(pieces, whole)) == [("superseded", (2,), 4)]
    assert found(context_of(whole, pieces)) == []


def test_a_read_inside_a_script_is_a_read(tmp_path):
    def found_in(*parts):
        items = [{"type": "message", "role": "user", "content": "Mend the shop."}]
        for first, last in parts:
            script = f"await tools.exec_command({{cmd: 'sed -n {first},{last}p app.py', workdir: '/shop'}})"
            output = source(first, last, numbered=False)
            items.append({"type": "custom_tool_call", "call_id": f"c{first}", "name": "exec", "input": script})
            items.append({"type": "custom_tool_call_output", "call_id": f"c{first}", "output": output})
        path = tmp_path / f"{parts[0][0]}.json"
        path.write_text(json.dumps(items))
        return found(opened(path).context)

    assert found_in((20, 90), (1, 120)) == [("superseded", (2,), 4)]
    assert found_in((1, 120), (20, 90)) == []
