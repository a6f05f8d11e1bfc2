"""What Fit and dropped work keep for the task in hand."""

import pytest

from inspector.compaction.clear import clear_rows
from inspector.compaction.fit.plan import Stage
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.task import briefs
from inspector.compaction.work import drop_old_work
from inspector.model.edits import Snip
from tests.support.logs import ClaudeLog, words
from tests.support.work import begun, document_of, edit, finish, is_whole, read, reads, result_of, run, source, work

BRIEF = words("Done means", 400)


def asked(request, *calls):
    log = ClaudeLog()
    log.user(request)
    return work(log, *calls)


def notes(proposal):
    return "\n".join(each.note for each in proposal.edits if isinstance(each, Snip))


@pytest.mark.parametrize(
    ("request_", "call"),
    [
        ("Fix the top bug", run("gh issue view 12", BRIEF)),
        ("Fix the top bug", ("mcp__tracker__get_issue", {"id": "AB-12"}, BRIEF)),
        ("Carry on", read("docs/plans/tides.md", BRIEF)),
        ("Do what NOTES.md says", run("cd docs\ncat NOTES.md", BRIEF)),
        ("See [it](https://forge.test/a/discussions/12)", run("git status\ngh api graphql -F number=12", BRIEF)),
        ("Build https://wiki.test/tides.", ("WebFetch", {"url": "https://wiki.test/tides"}, BRIEF)),
    ],
)
def test_the_brief_outlasts_newer_files_and_dropped_work(request_, call, tmp_path):
    context = document_of(finish(asked(request_, call, *reads("a", 10))), tmp_path).context

    for proposal in (plan_fit(context, context.total - 4000).proposal(), drop_old_work(context, 1)):
        assert proposal.freed >= 4000 and is_whole(proposal.after, 2)


def write(path, text, *failed):
    return ("Write", {"file_path": path, "content": text}, "Error: denied" if failed else "File created", *failed)


@pytest.mark.parametrize(
    "call",
    [
        write("docs/plans/tides.md", BRIEF),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Add File: PLAN.md\n+{BRIEF}\n*** End Patch"}, "Done"),
    ],
)
def test_a_plan_that_the_agent_wrote_outlasts_newer_files_and_dropped_work(call, tmp_path):
    context = document_of(finish(asked("Plan it and build it", call, *reads("a", 14))), tmp_path).context
    printed = int(context.tokens[3:].sum())

    for proposal in (plan_fit(context, context.total - printed // 2).proposal(), drop_old_work(context, 1)):
        assert proposal.freed >= printed // 2 and is_whole(proposal.after, 1)


def test_the_newest_briefs_get_the_room_whether_they_were_read_or_written(tmp_path):
    log = asked("Go", read("old-spec.md", source("old", 200)), write("plan.md", source("plan", 200)))

    assert briefs(document_of(finish(log), tmp_path).context) == [3]


@pytest.mark.parametrize(
    "call",
    [
        write("README.md", BRIEF),
        write("src/tasks/plan.py", BRIEF),
        write("plan.md", BRIEF, True),
        read("README.md", BRIEF),
        read("spec/tides_spec.rb", BRIEF),
        run("gh pr view 12 --json state,statusCheckRollup", BRIEF),
        run("gh api -X POST repos/a/b/issues/12/comments", BRIEF),
        run("gh issue view 12", BRIEF, True),
        ("WebFetch", {"url": "https://wiki.test/other"}, BRIEF),
    ],
)
def test_other_reading_or_writing_is_no_brief(call, tmp_path):
    assert briefs(document_of(finish(asked("Fix #12", call)), tmp_path).context) == []


@pytest.mark.parametrize(("request_", "stays"), [("Implement plan.md", True), ("Carry on", False)])
def test_a_long_brief_has_room_if_the_request_names_it(request_, stays, tmp_path):
    others = (read(f"a{number}.py", source(f"a{number}", 400)) for number in range(10))
    context = document_of(finish(asked(request_, read("plan.md", source("plan", 700)), *others)), tmp_path).context

    assert briefs(context) == ([2] if stays else [])


def test_a_brief_with_no_room_is_the_last_stale_output_to_go_and_loses_its_end_first(tmp_path):
    others = (run(f"make a{number}", source(f"a{number}", 100)) for number in range(12))
    log = asked("Implement plan.md", read("plan.md", source("plan", 900)), *others, *[run("make", "ok")] * 40)
    context = document_of(finish(log), tmp_path).context
    printed = int(context.tokens[4:27].sum())
    assert not briefs(context)

    assert is_whole(plan_fit(context, context.total - printed // 2).proposal().after, 2)
    left = plan_fit(context, context.total - printed - 3000).proposal().after.content(2).text
    assert "'plan', 0)" in left and "'plan', 899)" not in left


@pytest.mark.parametrize("call", [("skill", {"name": "tides"}, BRIEF), run("cat .agents/tides/SKILL.md", BRIEF), None])
def test_the_instructions_of_a_skill_are_kept_like_a_brief(call, tmp_path):
    log = asked("Carry on", call or ("Skill", {"skill": "tides"}, "Launching skill: tides"))
    if not call:
        log.user(BRIEF)
        log.records[-1]["isMeta"] = True
    context = document_of(finish(work(log, *reads("a", 10))), tmp_path).context

    for proposal in (plan_fit(context, context.total - 4000).proposal(), drop_old_work(context, 1)):
        assert proposal.freed >= 4000 and is_whole(proposal.after, 2 if call else 3)


def test_fit_leaves_a_result_that_its_stub_would_hardly_shorten(tmp_path):
    done = "The file /home/dev/shop/src/billing/tides_of_the_month.py has been updated successfully. " * 2
    context = document_of(finish(asked("Go", run("fix", done), *reads("a", 10))), tmp_path).context

    after = plan_fit(context, context.total - 4000).proposal().after
    assert clear_rows(context, [2]).edits and is_whole(after, 2)


def test_a_stub_names_a_file_of_the_project_without_the_projects_folder(tmp_path):
    project = document_of(begun(), tmp_path).session.project
    found = "\n".join([words("Found", 300), f"{project}/src/tides.py", "/opt/other/moon.py"])
    context = document_of(finish(asked("Go", run("make", found))), tmp_path).context

    assert "Mentions: src/tides.py /opt/other/moon.py]" in clear_rows(context, [2]).after.stubs[2]


def test_a_new_task_ends_the_brief_of_the_old_one(tmp_path):
    log = asked("Fix #12", run("gh issue view 12", BRIEF))
    log.reply("Fixed.")
    log.user("Now fix #13")
    context = document_of(finish(work(log, run("gh issue view 13", BRIEF + " too"))), tmp_path).context

    assert briefs(context) == [result_of(context, "view 13")]


def test_the_file_being_edited_outlasts_files_that_were_read_later(tmp_path):
    context = document_of(work(finish(work(begun(), read("hot.py"), *reads("a", 8))), edit("hot.py")), tmp_path).context

    proposal = plan_fit(context, context.total - 3000).proposal()

    assert proposal.freed >= 3000 and is_whole(proposal.after, result_of(context, "hot.py"))


def test_fit_drops_the_finished_steps_of_one_long_turn(tmp_path):
    log = begun()
    for step in range(5):
        log.reply(words(f"Progress {step}", 80), calls=[run(f"start {step}", "ok")])
        work(log, *(run(f"probe {step} {number} --with some more words", "fine") for number in range(25)))
    context = document_of(log, tmp_path).context

    plan = plan_fit(context, context.total - 1500)

    left = [plan.proposal().after.content(row).text for row in plan.proposal().after.sent.tolist()]
    assert {step.stage for step in plan.steps} == {Stage.WORK}
    assert sum("Progress" in text for text in left) == 5 and is_whole(
        plan.proposal().after, result_of(context, "probe 4 0")
    )


def test_the_note_says_how_the_builds_and_tests_last_went(tmp_path):
    calls = [
        run("pytest tests", "1 failed, 3 passed", True),
        edit("tides.py"),
        run("pytest tests", "4 passed"),
        run("npm run build", "sh: vite: command not found", True),
        run("pnpm run build", "ok"),
        run("golangci-lint check --token=hunter2hunter2", "0 issues."),
    ]
    note = notes(drop_old_work(document_of(finish(work(begun(), *calls)), tmp_path).context, 1))

    assert "- `pytest tests`: 4 passed" in note and "3 passed" not in note
    assert "What worked: `pnpm run build`" in note
    assert "`golangci-lint check" in note and "hunter2" not in note


def test_the_note_leaves_out_a_test_that_was_run_again_later(tmp_path):
    log = finish(work(begun(), *reads("a", 4), run("pytest", "1 failed", True)))
    assert "pytest" not in notes(drop_old_work(document_of(work(log, run("pytest", "2 passed")), tmp_path).context, 1))


@pytest.mark.parametrize(("setting", "stays"), [("CACHE=/tmp/cache", True), ("API_TOKEN=hunter2hunter2", False)])
def test_a_test_that_worked_with_settings_stays_whole_unless_one_is_secret(setting, stays, tmp_path):
    context = document_of(finish(work(begun(), *reads("a", 4), run(f"{setting} make test", "ok"))), tmp_path).context

    proposal = drop_old_work(context, 1)

    assert is_whole(proposal.after, result_of(context, "make test")) == stays
    assert setting.partition("=")[2] not in notes(proposal)


def test_the_note_keeps_a_few_names(tmp_path):
    many = "\n".join(f"def tide_height_{word}(): pass" for word in source("x", 300).split() if word.isdigit())
    log = work(begun(), read("a.py", "parse_header()\n" * 9 + many), *reads("b", 30))
    note = notes(drop_old_work(document_of(finish(log), tmp_path).context, 1))

    assert "parse_header" in note and len(note) < 1000
