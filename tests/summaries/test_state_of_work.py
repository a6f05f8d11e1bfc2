"""The built-in summary tells the truth about the work, and keeps what lets an agent carry on."""

import pytest

from inspector.compaction.compress import all_but_newest, builtin_summary
from inspector.summaries.dialogue import CARRIED_OUT
from inspector.summaries.layout import LEFT_OUT
from inspector.tools.jobs import jobs_in
from tests.context.test_deeds import poll, start
from tests.summaries.test_builtin import JOBS, section, todos
from tests.support.codex_logs import CodexLog
from tests.support.logs import ClaudeLog, words
from tests.support.work import begun, document_of, edit, read, run, work

DETOURS = "Commands that failed, and what worked instead"


@pytest.fixture
def summary_of(tmp_path):
    def summarised(log, budget=2000):
        context = document_of(log, tmp_path).context
        return builtin_summary(context, all_but_newest(context, 0), budget)

    return summarised


def test_a_command_that_ended_in_a_poll_is_told_by_how_it_ended(summary_of):
    log = work(
        begun(CodexLog),
        start("go test ./...", 1),
        start("git push", 2),
        start("PORT=8080 npm run dev", 3),
        poll(1, "exited with code 0", "ok  shop 1.2s\n"),
        poll(2, "exited with code 0", "main -> main\n"),
        poll(3, "running with session ID 3", "Ready on http://localhost:8080\nwatching\n"),
    )
    summary = summary_of(log)
    assert section(summary, JOBS) == [
        "- `go test ./...` → ok shop 1.2s",
        "- `PORT=8080 npm run dev` → was left running: Ready on http://localhost:8080",
    ]
    assert section(summary, "Commits and branches") == ["- `git push` → main -> main"]
    assert "Wait for `git push`" in summary and "session_id" not in summary


def test_an_error_that_a_passing_command_logged_is_no_failure(summary_of):
    printed = "Exit code: 0\nWall time: 1 seconds\nOutput:\nERROR: no extensions\n6 passing\n"
    calls = [("shell_command", {"command": command}, printed) for command in ("npm test", "npm run lint | cat")]
    assert section(summary_of(work(begun(CodexLog), *calls)), JOBS) == [
        "- `npm test` → 6 passing",
        "- `npm run lint | cat` → failed: ERROR: no extensions",
    ]


@pytest.mark.parametrize(
    ("again", "is_mended"),
    [("go test ./...", True), ("go test -v ./shop", True), ("go test ./other", False), ("go vet ./...", False)],
)
def test_a_failure_goes_once_a_run_that_covers_it_has_passed(summary_of, again, is_mended):
    log = work(begun(), run("go test ./shop -run Tide", "--- FAIL: TestTide", True), edit("tide.go"), run(again, "ok"))
    summary = summary_of(log)
    assert ("TestTide" not in summary) is is_mended
    assert is_mended or "failed: --- FAIL: TestTide (before later edits)" in summary


def test_a_failed_edit_goes_once_the_file_has_been_edited(summary_of):
    failed = (*edit("a.py")[:2], "String to replace not found", True)
    assert "Failed last" in summary_of(work(begun(), failed, edit("b.py")))
    assert "Failed last" not in summary_of(work(begun(), failed, run("python3 mend.py a.py", "Done.")))
    assert "Failed last" not in summary_of(
        work(begun(), failed, ("Write", {"file_path": "a.py", "content": "x"}, "ok"))
    )


def test_the_command_that_worked_is_kept_with_its_environment_and_the_one_it_replaced(summary_of):
    log = work(
        begun(),
        run("cd api && go test ./...", "error: cache is read-only", True),
        run("cd api && GOCACHE=/tmp/c DB_PASSWORD=hunter2 go test ./...", "ok api"),
        *(run(f"./step {number}", "fine") for number in range(9)),
    )
    summary, worked = summary_of(log), "`GOCACHE=/tmp/c DB_PASSWORD=… go test ./...` in api"
    assert section(summary, JOBS) == [f"- {worked} → ok api"]
    assert section(summary, DETOURS) == [
        f"- `go test ./...` in api → failed: error: cache is read-only. What worked: {worked}"
    ]
    assert "hunter2" not in summary


@pytest.mark.parametrize("instead", ["pnpm -s lint", "pnpm -s test --grep Tide"])
def test_another_job_or_fewer_tests_are_not_what_worked_instead(summary_of, instead):
    summary = summary_of(work(begun(), run("pnpm -s test", "1 failing", True), run(instead, "fine")))
    assert DETOURS not in summary and "- `pnpm -s test` → failed: 1 failing" in summary


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("FOO=1 uv run pytest -q tests/a.py && make lint", ["uv pytest", "make lint"]),
        ("make; docker compose up -d; ./scripts/e2e.sh", ["make", "compose up", "e2e.sh"]),
        ("test -f a && ls test; grep -r build .; git checkout dev; gh pr checks; rm -r build; tsc --version", []),
    ],
)
def test_which_commands_build_test_or_serve(command, names):
    assert [job.name for job in jobs_in(command)] == names


def test_an_approach_that_was_given_up_outlasts_narration(summary_of):
    log, reason = begun(), "The two runtimes cannot be linked into one binary, so I am regenerating the parser instead."
    log.reply(reason, calls=[read("a.py")])
    for number in range(30):
        log.reply(words(f"Narration{number}", 60), calls=[read("a.py")])
    assert reason in summary_of(log, 900)


def test_removed_files_are_listed_as_such_and_nowhere_else(summary_of):
    log = work(begun(), read("old.go"), edit("debug.go", "print(1)"), run("git rm old.go && rm debug.go", "ok"))
    summary = summary_of(log)
    assert section(summary, "Files removed") == ["- old.go", "- debug.go"]
    assert "Files read" not in summary and "Files changed" not in summary and "print(1)" not in summary


def test_untracked_files_that_the_agent_did_not_make(summary_of):
    log = work(begun(), edit("new/a.py"), run("git status --short", "?? new/\n?? notes.txt\n M b.py"))
    assert section(summary_of(log), "Not tracked by git when last checked") == ["- notes.txt"]
    assert "Not tracked" not in summary_of(work(log, run("git add -A", "ok")))


def test_a_finished_list_takes_one_line(summary_of):
    log = work(begun(), todos(**{f"Step{number}": "completed" for number in range(7)}))
    assert section(summary_of(log), "Done in the plan") == ["- All 7 steps are done."]


@pytest.mark.parametrize(("report", "is_done"), [("All is in place.", True), ("Part one is in. Go on?", False)])
def test_a_plan_that_was_carried_out_says_so_and_gives_way(summary_of, report, is_done):
    plan = "# Move the orders\n\n" + "\n\n".join(words(f"Point{number}", 40) for number in range(8))
    log = work(begun(), ("ExitPlanMode", {"plan": plan}, "Approved."), edit("orders.py"))
    log.reply(report)
    log.user("Now review the parser.")
    log.reply(review := words("Review", 300))
    summary = summary_of(log, 1200)
    assert (f"{CARRIED_OUT}\n# Move the orders" in summary) is is_done
    assert not is_done or (review in summary and plan not in summary)


@pytest.mark.parametrize("budget", range(150, 900, 70))
def test_no_request_looks_unanswered(summary_of, budget):
    log = ClaudeLog()
    for number in range(20):
        log.user(f"Please do step {number}.")
        log.reply(words(f"Answer{number}", 60))
    parts = summary_of(log, budget).split("[User]\n")[1:]
    assert parts and all("\n\n[Agent]\n" in part for part in parts)
    assert any(LEFT_OUT in part for part in parts)


@pytest.mark.parametrize(
    ("request_", "fetch"),
    [
        ("Do docs/plan.md", ("Read", {"file_path": "/home/dev/shop/docs/plan.md"})),
        ("Fix https://example.com/shop/issues/42", ("Bash", {"command": "gh issue view 42"})),
        ("Take SHOP-7", ("mcp__tracker__get_issue", {"id": "SHOP-7"})),
    ],
)
def test_the_brief_that_a_request_points_to_is_kept(summary_of, request_, fetch):
    log = ClaudeLog()
    log.user(request_)
    brief = f"# Tides\n\n{words('Background', 80)}\n\n## Done when\n\nThe missing hour is back."
    work(log, read("other.md", words("Other", 200)), (*fetch, brief), edit("tide.py"))
    summary = summary_of(log)
    assert "[What the agent read for this request]" in summary and "The missing hour is back." in summary
    assert words("Other", 3) not in summary


def test_the_output_of_a_command_that_the_user_ran_is_no_request(summary_of):
    log = begun()
    log.user(f"I ran the following shell command:\n```sh\nfind .\n```\n\n{words('Path', 300)}")
    assert "[User]\n!find ." in summary_of(log) and words("Path", 3) not in summary_of(log)


@pytest.mark.parametrize(
    ("old", "new"),
    [("old_string", "new_string"), ("oldText", "newText"), ("old_text", "new_text"), ("search", "replace")],
)
def test_a_function_that_an_edit_only_kept_is_not_listed_as_newly_defined(summary_of, old, new):
    log = begun(ClaudeLog)
    kept = "def total_price(cart):"
    log.reply(calls=[("Edit", {"path": "cart.py", old: kept, new: f"def add_tax(cart):\n    pass\n{kept}"}, "ok")])
    assert section(summary_of(log), "Files changed") == ["- cart.py → defines add_tax"]
