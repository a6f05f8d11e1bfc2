import pytest

from inspector import tools
from inspector.model.message import Content, Kind, Message
from inspector.text.headlines import headline
from inspector.tools import shell


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.py", [("a.py", True)]),
        ("cd /src && nl -ba 'a b.py' | sed -n '1,9p'", [("/src/a b.py", False)]),
        ("sed -n '1,9p' a.py\necho ---; cat b.py", [("a.py", False), ("b.py", True)]),
        ("cat a.py && pytest", []),
        ("cat a.py > b.py", []),
        ("echo x > a.py; cat a.py", []),
        ("cat a.py | wc", []),
        ("cat $FILE", []),
    ],
)
def test_what_a_command_prints(command, expected):
    assert shell.printed(command) == expected


def test_showing_files_is_told_from_doing_things():
    assert shell.only_shows_files("cd logs && cat old.log | grep 'a > b' 2>/dev/null")
    assert shell.only_shows_files("git -C app diff")
    doing = ["cat a > b", "sed -i s/a/b/ c", "sed -E -i.bak s/a/b/ c", "sort -o a a", "pytest | tail", "ls", ""]
    doing += ["rg '<<<<<<<' src\npytest", "cat <<EOF\nx\nEOF\npytest", "cat <<'EOF' > a.md\nx\nEOF"]
    assert not any(map(shell.only_shows_files, doing))
    assert shell.only_shows_files("cat <<EOF\npytest isn't run\nEOF\ncat a.py")
    assert shell.only_looks("ls; git status") and not shell.only_looks("ls; sed -i s/a/b/ c")


@pytest.mark.parametrize(
    ("script", "command", "folder"),
    [
        ('await tools.exec_command({\n  cmd: "cat \\"a.py\\"\\nls",\n  workdir: "/x"\n});', 'cat "a.py"\nls', "/x"),
        ("tools.exec_command({\"cmd\": 'ls', workdir: '/x'}); tools.write_stdin({id: 1})", "ls\nwrite_stdin", ""),
        ("tools.exec_command({cmd: `cat ${name}`})", "cat ${name}", ""),
        ('tools.exec_command({cmd: "cat a.py" + rest})', "exec_command", ""),
        ("tools.apply_patch(\"tools.exec_command({cmd: 'ls'})\")", "apply_patch", ""),
        ('{"content": "tools.exec_command({cmd: \'ls\'})"}', "", ""),
    ],
)
def test_a_script_is_known_by_the_tools_that_it_calls(script, command, folder):
    assert (tools.command(script), tools.folder(script)) == (command, folder)


@pytest.mark.parametrize(
    ("kind", "text", "line"),
    [
        (Kind.TOOL_CALL, 'const r = await tools.exec_command({cmd: "go test ./..."});', "go test ./..."),
        (Kind.TOOL_RESULT, '{\n "exit_code": 0,\n "output": "ok\\n\\u00e9' + "x" * 5000 + '"}', "ok éxxx"),
        (Kind.TOOL_RESULT, '{"exit_code": 0, "output": ""}', "(no output)"),
        (Kind.TOOL_RESULT, "Chunk ID: a\nProcess running with session ID 7\nOutput:\n", "(still running"),
    ],
)
def test_a_line_shows_what_was_run_and_printed_rather_than_its_wrapping(kind, text, line):
    assert headline(Message("1", kind, None, 0), Content(text)).startswith(line)


def test_a_string_that_is_cut_off_hides_the_calls_quoted_in_it():
    script = 'tools.apply_patch("' + r"\"a\": tools.quoted(), " * 5000 + '")'
    assert tools.command(script) == "apply_patch"
