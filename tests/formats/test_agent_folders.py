"""All that the code knows of an agent is in that agent's folder. Comments and docstrings may cite one as a reason."""

import ast
import re
from pathlib import Path

import pytest

import inspector
from inspector.formats import registry

PACKAGE = Path(inspector.__file__).parent
AGENTS = sorted(path.parent.name for path in PACKAGE.glob("formats/agents/*/__init__.py"))
# A file or folder, the text in it that may hold an agent's name, and why.
EXCEPTIONS = [
    ("formats/registry.py", ".*", "each format's one line"),
    ("formats/agents/pi/", "(?i)openclaw", "OpenClaw's earlier logs are pi's, and have been released as that format"),
    ("formats/agents/openclaw/", "pi", "its database holds pi's entries"),
    ("formats/reading/reasoning.py", "codex-mini", "a model of OpenAI's, which any agent may use"),
    ("tokens/windows.py", "codex", "OpenAI's gpt-5-codex models, which any agent may use"),
]


def words_of(source):
    """Every name and string that is code."""
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Constant) and node in docstrings):
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def mentions(agent, source, allowed="(?!)"):
    name = re.compile(rf"(?<![a-z]){agent.replace('_', '[ _-]?')}(?![a-z])", re.IGNORECASE)
    return [word for word in words_of(source) if name.search(re.sub(allowed, "", word))]


@pytest.mark.parametrize("agent", AGENTS)
def test_no_code_outside_its_folder_names_an_agent(agent):
    found = {}
    for path in PACKAGE.rglob("*.py"):
        file, source = path.relative_to(PACKAGE).as_posix(), path.read_text("utf-8")
        is_suspect = agent.partition("_")[0] in source.lower() and not file.startswith(f"formats/agents/{agent}/")
        allowed = next((text for start, text, _ in EXCEPTIONS if file.startswith(start)), "(?!)")
        if is_suspect and (words := mentions(agent, source, allowed)):
            found[file] = words
    assert found == {}


@pytest.mark.parametrize(
    "code", ['x = f"As Claude Code {y}"', "import a.claude_code", "x.CLAUDE_CODE", "f(claude_code=1)"]
)
def test_a_name_is_found_however_it_is_spelled(code):
    assert mentions("claude_code", code)


def test_the_reader_in_the_guide_needs_only_its_folder_and_one_line(tmp_path, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "docs/adding-a-format.md").read_text("utf-8")
    (tmp_path / "parrot").mkdir()
    (tmp_path / "parrot/__init__.py").write_text(guide.split("```python\n")[1].split("```")[0], "utf-8")
    monkeypatch.setattr("inspector.formats.agents.__path__", [str(PACKAGE / "formats/agents"), str(tmp_path)])
    monkeypatch.setitem(registry._FORMATS, "parrot", ("agents.parrot", "Parrot"))
    path = tmp_path / "session.jsonl"
    path.write_text(
        '{"parrot": "a", "who": "user", "text": "Hi"}\n{"parrot": "b", "text": "Hello", "input_tokens": 900}\n'
    )
    assert inspector.main(["stats", str(path), "--json"]) == 0
    assert re.search(r'"format": ?"parrot".*"peak_tokens": ?900', capsys.readouterr().out, re.DOTALL)
    for command in (["snip", "--auto"], ["fit", "--target", "50%"], ["replay"]):
        assert inspector.main([*command, str(path)]) == 0
