"""What a call did, and how it ended."""

import json

import pytest

from inspector.compaction.work import drop_old_work
from inspector.context.deeds import (
    Files,
    Status,
    ending_in_words,
    files_of,
    is_users_output,
    outcome_of,
    poll_headline,
    started_by,
    title_of,
)
from inspector.findings.waste import waste
from inspector.model.message import Kind
from inspector.text.headlines import call_title
from tests.support.codex_logs import CodexLog
from tests.support.work import begun, document_of, edit, run, source, work

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def calls_in(log, folder):
    context = document_of(log, folder).context
    return context, [row for row, kind in enumerate(context.kinds) if kind == Kind.TOOL_CALL]


def report(state, printed=""):
    return f"Chunk ID: a\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 0\nOutput:\n{printed}"


def start(command, number):
    return ("exec_command", {"cmd": command}, report(f"running with session ID {number}"))


def poll(number, state, printed="", typed=""):
    return ("write_stdin", {"session_id": number, "chars": typed}, report(state, printed))


def test_a_command_has_the_outcome_of_its_last_poll(tmp_path):
    log = work(
        begun(CodexLog),
        start("go test ./...", 7),
        start("git push", 8),
        start("npm run dev", 9),
        poll(7, "running with session ID 7", "--- FAIL: TestTide (0.1s)\n"),
        poll(8, "exited with code 0", "main -> main\n"),
        poll(7, "exited with code 1"),
        start("make docs", 7),
        poll(7, "exited with code 130", typed="\x03"),
    )
    context, calls = calls_in(log, tmp_path)
    test, push, serve, *polls, docs, _ = calls
    assert outcome_of(context, test)[:2] == (Status.FAILED, "--- FAIL: TestTide (0.1s)")
    assert outcome_of(context, push) == outcome_of(context, polls[1]) == (Status.SUCCEEDED, "", calls[4] + 1)
    assert [outcome_of(context, call).status for call in (serve, docs)] == [Status.RUNNING, Status.STOPPED]
    assert [started_by(context, each) for each in polls] == [test, push, test]
    assert title_of(context, polls[1]) == "Wait for `git push`"
    assert title_of(context, calls[-1]) == "Stop `make docs`"


def test_a_command_inside_a_script_is_followed_through_both_kinds_of_poll(tmp_path):
    done, going = (
        "Script completed\nWall time 1 seconds\nOutput:\n\n",
        "Script running with cell ID 5\nWall time 1\nOutput:\n",
    )
    log = work(
        begun(CodexLog),
        ("exec", 'text(await tools.exec_command({cmd: "cargo test"}))', done + '{"session_id":5,"output":""}'),
        ("exec", 'text(await tools.write_stdin({session_id: 5, chars: ""}))', going),
        ("wait", {"cell_id": "5"}, done + '{"exit_code":101,"output":"boom"}'),
    )
    context, calls = calls_in(log, tmp_path)
    assert outcome_of(context, calls[0]).status is Status.FAILED
    assert [title_of(context, call) for call in calls] == ["Run `cargo test`", *["Wait for `cargo test`"] * 2]


def test_a_script_that_polls_two_commands_ends_both(tmp_path):
    done = "Script completed\nWall time 1 seconds\nOutput:\n\n"
    starts = [("exec", f'tools.exec_command({{cmd: "make {n}"}})', f"{done}SESSION_ID={n}") for n in (1, 2)]
    both = "[tools.write_stdin({session_id: 1}), tools.write_stdin({session_id: 2})]"
    context, calls = calls_in(work(begun(CodexLog), *starts, ("exec", both, f"{done}ok")), tmp_path)
    assert {outcome_of(context, call).status for call in calls} == {Status.SUCCEEDED}


@pytest.mark.parametrize(
    ("status", "said", "expected"),
    [
        ("completed", "completed (exit code 0)", Status.SUCCEEDED),
        ("failed", "failed with exit code 2", Status.FAILED),
        ("killed", "was stopped", Status.STOPPED),
    ],
)
def test_a_background_command_ends_in_a_notice(tmp_path, status, said, expected):
    log = work(begun(), run("make test", "Command running in background with ID: b1. Output is being written to: x"))
    log.user(
        f"<task-notification>\n<task-id>b1</task-id>\n<status>{status}</status>\n"
        f'<summary>Background command "Test" {said}</summary>\n</task-notification>'
    )
    context, calls = calls_in(log, tmp_path)
    assert outcome_of(context, calls[0]).status is expected


@pytest.mark.parametrize(
    ("started", "asked", "going", "ended"),
    [
        (
            "Command running in background with ID: b1",
            ("TaskOutput", {"task_id": "b1"}),
            "<status>running</status>",
            "<status>completed</status>\n<exit_code>{}</exit_code>",
        ),
        (
            "<command with shellId: 3 is still running after 30 seconds>",
            ("read_bash", {"shellId": "3"}),
            "<command with shellId: 3 is still running after 30 seconds>",
            "<shellId: 3 completed with exit code {}>",
        ),
        (
            "Command still running (session calm-otter, pid 12).",
            ("process", {"action": "poll", "sessionId": "calm-otter"}),
            "(no new output)\n\nProcess still running.",
            "done\n\nProcess exited with code {}.",
        ),
    ],
)
@pytest.mark.parametrize("code", [0, 1])
def test_other_agents_polls(tmp_path, started, asked, going, ended, code):
    log = work(begun(), run("make", started), (*asked, going), (*asked, ended.format(code)))
    context, calls = calls_in(log, tmp_path)
    assert outcome_of(context, calls[0]).status is (Status.FAILED if code else Status.SUCCEEDED)


def test_a_command_that_prints_a_wrapper_is_not_running(tmp_path):
    printed = report("exited with code 0", "Process running with session ID 4\n")
    context, calls = calls_in(work(begun(CodexLog), ("exec_command", {"cmd": "./show"}, printed)), tmp_path)
    assert outcome_of(context, calls[0]).status is Status.SUCCEEDED


@pytest.mark.parametrize(
    ("command", "changed", "removed"),
    [
        ("gofmt -w . && git rm old.go && rm -rf data/", [], ["old.go", "data"]),
        ("cd src && git mv a.py 'b c.py'", ["src/b c.py"], ["src/a.py"]),
        ("mv a.py b.py lib/; cp x.py y.py", ["lib/a.py", "lib/b.py", "y.py"], ["a.py", "b.py"]),
        ("sed -i '' 's/a.b/c.d/' x.go 2>/dev/null", ["x.go"], []),
        ("cat > a.sh <<'EOF'\nrm -rf b\nEOF\nrm /home/dev/shop/c.txt", ["a.sh"], ["c.txt"]),
        ("rm a.txt; echo new > a.txt", ["a.txt"], []),
        ("echo x > tmp/a.txt && rm -r tmp", [], ["tmp"]),
        ('git rm --cached a; echo "rm b"; rm "$FILE"; docker rm box; make > log.txt # rm c', [], []),
        ("cd ~/shop/src && rm a.py ~/b.py", [], ["src/a.py", "~/b.py"]),
        ("cd $(mktemp -d) && rm a.txt", [], []),
    ],
)
def test_the_files_that_a_command_changes_and_removes(tmp_path, command, changed, removed):
    context, calls = calls_in(work(begun(), run(command, "ok")), tmp_path)
    assert files_of(context, calls) == Files(tuple(changed), tuple(removed))


def test_a_patch_removes_and_moves_files(tmp_path):
    patch = "*** Begin Patch\n*** Delete File: a.py\n*** Update File: b.py\n*** Move to: c.py\n@@\n+x\n*** End Patch"
    script = f"await tools.apply_patch({json.dumps(patch)})"
    for tool, given in (("apply_patch", patch), ("exec", script)):
        context, calls = calls_in(work(begun(CodexLog), (tool, given, "Done")), tmp_path)
        assert files_of(context, calls) == Files(("c.py",), ("a.py", "b.py"))


def test_what_failed_or_was_refused_changed_nothing_unless_it_came_first(tmp_path):
    log = work(
        begun(),
        run("rm refused.py", REFUSAL, True),
        run("rm missing.py && make", "Exit code 1\nrm: missing.py: No such file or directory", True),
        run("rm first.py && make && rm never.py", "Exit code 2\nmake: *** [all] Error 1", True),
        (*edit("failed.py")[:2], "String to replace not found", True),
    )
    context, calls = calls_in(log, tmp_path)
    assert files_of(context, calls) == Files((), ("first.py",))
    assert outcome_of(context, calls[0]).status is Status.REFUSED


def test_the_note_of_dropped_work_names_what_was_removed(tmp_path):
    log = work(begun(), run("git rm old.go"), edit("new.go"))
    log.reply("Done.")
    (snip,) = drop_old_work(document_of(log, tmp_path).context, keep_turns=0).edits
    assert "new.go" in snip.note and "git rm old.go" in snip.note


@pytest.mark.parametrize(
    ("tool", "given", "title"),
    [
        ("Read", {"file_path": "/p/api.py", "limit": 3}, "Read api.py"),
        ("Bash", {"command": "cd /p && make test 2>&1 | tail -5"}, "Run `make test`"),
        ("write_stdin", {"session_id": 7, "chars": ""}, "Wait for a running task"),
        ("update_plan", {"plan": [{"step": "Test it", "status": "in_progress"}]}, "Plan: Test it"),
        ("TodoWrite", {"todos": [{"content": "Test it", "status": "completed"}]}, "Plan: 1 of 1 step done"),
        ("wait_agent", {"timeout_ms": 500}, "Use wait_agent: timeout ms 500"),
        ("AskUserQuestion", {"questions": [{"question": "Which?"}]}, "Use AskUserQuestion: Which?"),
        ("mcp__linear__list_teams", {}, "Use list_teams"),
    ],
)
def test_a_call_is_named_in_words(tool, given, title):
    assert call_title(tool, json.dumps(given), "/p") == title


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>", True),
        ("<user_shell_command>\n<command>\nls\n</command>", True),
        ("<user_shell_command_output>\nThe user executed a shell command", True),
        ("I ran the following shell command:\n```sh\nls\n```", True),
        ("<bash-input>ls</bash-input>", False),
        ("I ran the following shell command: ls. Why did it fail?", False),
    ],
)
def test_the_output_of_a_command_that_the_user_ran(tmp_path, text, expected):
    log = begun()
    log.user(text)
    assert is_users_output(document_of(log, tmp_path).context, 1) is expected


@pytest.mark.parametrize(
    "messages",
    [
        ["<bash-input>find .</bash-input>", "<bash-stdout>{}</bash-stdout><bash-stderr></bash-stderr>"],
        ["<user_shell_command>\n<command>\nfind .\n</command>\n<result>\n{}\n</result>\n</user_shell_command>"],
        ["<user_shell_command_output>\nThe user executed a command.\n\nCommand:\nfind .\n\nOutput:\n{}"],
        ["I ran the following shell command:\n```sh\nfind .\n```\n\nThis produced the following result:\n{}"],
    ],
)
def test_findings_name_a_long_output_of_the_users_even_if_it_is_the_newest_row(tmp_path, messages):
    log = begun()
    for text in messages:
        log.user(text.format(source("path", 600)))
    (finding,) = waste(document_of(log, tmp_path).context)
    assert (finding.rows, finding.subject) == ((len(messages),), "Your command `find .`")


def test_the_window_is_told_how_a_polled_command_ended(tmp_path):
    log = work(begun(CodexLog), start("make", 7), poll(7, "exited with code 2", "make: *** no rule\n"), start("ls", 8))
    context, (make, wait, other) = calls_in(log, tmp_path)
    assert ending_in_words(context, make) == "The command failed at row 5: make: *** no rule"
    assert ending_in_words(context, wait).startswith("The command of row 2 failed at row 5")
    assert ending_in_words(context, other + 1) == "The command was still running at row 7."
    assert [poll_headline(context, row) for row in (0, make, wait)] == ["", "", "Wait for `make`"]


def test_a_note_counts_a_polled_command_once(tmp_path):
    running = "running with session ID 7"
    log = work(
        begun(CodexLog), start("make", 7), *[poll(7, running, source("Step", 40))] * 4, poll(7, "exited with code 2")
    )
    log.reply("It failed.")
    (snip,) = drop_old_work(document_of(log, tmp_path).context, keep_turns=0).edits
    assert "6 tool calls" in snip.note and "; 1 failed." in snip.note
