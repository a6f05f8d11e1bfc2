"""A session from Windows is read alike on every system."""

import json

import pytest

from inspector import tools
from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import all_but_newest, builtin_summary
from inspector.context.breakdown import GroupBy, breakdown
from inspector.findings.exchanges import exchanges
from inspector.findings.superseded import superseded_reads
from inspector.summaries.dropped import mentions
from inspector.text.names import names_in
from inspector.tools import paths, shell
from tests.support.logs import ClaudeLog, words
from tests.support.work import document_of, edit, read, result_of, run, source, work

FILES = [r"C:\app\src\routes.py", r"C:\app\tests\test_parser.py", r"src\routes.py", r"src\tests\new_user.ts"]


def session(folder, *calls):
    log = ClaudeLog()
    log.user("First request")
    work(log, *calls).reply("Done.")
    for record in log.records:
        record["cwd"] = r"C:\app"
    return document_of(log, folder).context


@pytest.mark.parametrize(
    "wrap",
    [
        "\r\n".join,
        lambda files: "\n".join(f'  File "{file}", line 3' for file in files),
        lambda files: json.dumps({"output": "\r\n".join(files)}),
        lambda files: "text(" + json.dumps("\n".join(files)) + ")",
    ],
    ids=["listing", "traceback", "json", "script"],
)
def test_paths_stay_whole(wrap):
    assert list(names_in(wrap(FILES))) == FILES


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (r"app\node_modules", [r"app\node_modules"]),
        (r'print("done\nfirst_name\tlast_name")', ["first_name", "last_name"]),
        (r"src/one.py\nsrc/two.py", ["src/one.py", "src/two.py"]),
        (r'"first.py\nsecond.py"', ["first.py", "second.py"]),
        (r'{"content":"import os\nread_file()\n\tparse_line"}', ["read_file", "parse_line"]),
    ],
)
def test_an_escape_is_still_told_from_a_separator(text, names):
    assert list(names_in(text)) == names


@pytest.mark.parametrize("wrap", [str, json.dumps, lambda patch: json.dumps({"input": json.dumps(patch)})])
@pytest.mark.parametrize("path", [r"src\new.py", r"C:\app\notes\n.py", "src/new.py"])
def test_a_patch_names_its_files(wrap, path):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** Delete File: old.py\n*** End Patch"
    assert tools.patched_paths(wrap(patch)) == [path, "old.py"]


def test_a_stub_names_the_files_that_were_listed(tmp_path):
    context = session(tmp_path, run("dir /s /b", "\n".join([*FILES, *["plain words only"] * 400])))
    row = result_of(context, "dir /s")
    relative = r"src\routes.py tests\test_parser.py src\tests\new_user.ts"
    assert clear_rows(context, [row]).after.stubs[row].endswith(f"Mentions: {relative}]")


def test_every_spelling_of_a_file_is_one_file(tmp_path):
    text = source("routes")
    calls = read(r"c:\app\src\routes.py", text), read("src/routes.py", text), run(r"Get-Content .\src\routes.py", text)
    context = session(tmp_path, *calls, read(FILES[0], text))
    file = breakdown(context, GroupBy.FILE)[0]
    assert (file.name, len(file.rows)) == (r"src\routes.py", 8)
    assert len(list(superseded_reads(exchanges(context)))) == 3


def test_a_summary_names_files_from_the_projects_folder(tmp_path):
    context = session(tmp_path, read(FILES[1], words("Test", 2000)), edit(FILES[0]))
    chosen = all_but_newest(context, 0)
    summary, found = builtin_summary(context, chosen, 500), mentions(context, chosen.rows)
    assert r"- src\routes.py" in summary and "C:" not in summary.partition("[Where things stood")[2]
    assert set(found.files) == {r"src\routes.py", r"tests\test_parser.py"} and not found.dropped_by(summary).files


def test_joining_and_shortening():
    assert paths.joined(r"C:\app", r"D:\other", r"..\a.py") == r"D:\a.py"
    assert paths.joined(r"\\server\share\app", "", "src/a.py") == r"\\server\share\app\src\a.py"
    assert paths.joined("/home/dev", "src", "../a.py") == "/home/dev/a.py"
    assert paths.relative("/app/a.py /srv/app/b.py", "/app") == "a.py /srv/app/b.py"
    assert shell.files_read(r"Get-Content C:\app\notes.md") == [r"C:\app\notes.md"]
