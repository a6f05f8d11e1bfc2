"""A real agent resumes a session here, from a file that is put where it looks or by the command that we print."""

import json
import re
import shlex
import shutil
from pathlib import Path

from inspector.formats.originals import NOTES_FILE
from tests.support.real_agents.exchange import Request
from tests.support.real_agents.home import AgentHome, Run
from tests.support.real_agents.terminal import Terminal

PROBE = "RESUME-PROBE"
"""The probe is the prompt that is sent after resuming."""


def resume(home: AgentHome, path: Path) -> Request:
    """Have the agent resume a copy of this file, and return its request. A second request would be a compaction."""
    done = send(home, PROBE, *place(home, path))
    assert done.returncode == 0 and len(done.requests) == 1, f"{len(done.requests)} requests\n{done.output}"
    return done.requests[0]


def place(home: AgentHome, path: Path) -> list:
    """Copy a session to where the agent looks for this project's, and return the arguments that resume it."""
    return _PLACES[home.setup.command](home, path)


def send(home: AgentHome, prompt: str, *arguments) -> Run:
    """Send one prompt to the session that the arguments resume."""
    if home.name == "Cline":
        return _in_terminal(home, prompt, home.program, *arguments)
    return home.ask(prompt, *arguments)


def run_printed(home: AgentHome, command: str) -> Run:
    """Run the very command that we print after saving, in a shell where the agent's name sends the probe and ends."""
    as_typed = f'{shlex.quote(str(home.program))} "$@"'
    if home.name == "Cline":
        return _in_terminal(home, PROBE, "bash", "-c", f"cline() {{ {as_typed}; }}; {command}")
    asking = " ".join('"$@"' if word == "$@" else shlex.quote(str(word)) for word in home.asking(PROBE, "$@"))
    if home.setup.command == "opencode":
        # OpenCode's command first imports the copy.
        asking = f'if [ "$1" = --session ]; then {asking}; else {as_typed} {shlex.join(_standalone(home))}; fi'
    return home.run("bash", "-c", f"{home.setup.command}() {{ {asking}; }}; {command}")


def _in_terminal(home: AgentHome, prompt: str, *command) -> Run:
    """Type a prompt into Cline, which resumes only in a terminal, and wait until it has finished."""
    earlier = len(home.requests)
    terminal = Terminal(home, *command)
    terminal.wait_for("mock-1")
    terminal.wait_until_still()
    terminal.say(prompt)
    terminal.wait_for_request(prompt)
    terminal.wait_until_still()
    screen = terminal.screen
    terminal.close()
    return Run(home.requests[earlier:], 0, screen, "")


def project_slug(home: AgentHome) -> str:
    """Return the name of the folder in which several agents keep a project's sessions."""
    return re.sub("[^A-Za-z0-9]", "-", str(home.project))


def _lines(path: Path) -> list[str]:
    return path.read_bytes().decode().rstrip("\n").split("\n")


def _write_lines(home: AgentHome, name: str, lines: list[str]) -> Path:
    return home.write(name, "".join(f"{line}\n" for line in lines))


def _copy_if_there(source: Path, target: Path) -> None:
    if source.exists():
        shutil.copyfile(source, target)


def _claude_code(home: AgentHome, path: Path) -> list:
    session = re.findall(r'"sessionId":\s*"([0-9a-f-]{36})"', path.read_text("utf-8"))[-1]
    shutil.copyfile(path, home.path(f".claude/projects/{project_slug(home)}/{session}.jsonl"))
    return ["--resume", session]


def _codex(home: AgentHome, path: Path) -> list:
    # Codex refuses a change of provider, so the copy names the stand-in.
    lines = [re.sub(r'("model_provider(_id)?": ?)"openai"', r'\1"mock"', line) for line in _lines(path)]
    records = [json.loads(line) for line in lines]
    thread = records[0].get("payload", records[0])["id"]
    _write_lines(home, f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{thread}.jsonl", lines)
    # A change of model could make it compact.
    models = [record["payload"].get("model") for record in records if record.get("type") == "turn_context"]
    return [*(["--model", models[-1]] if models and models[-1] else []), "resume", thread]


def _pi(home: AgentHome, path: Path) -> list:
    header, *rest = _lines(path)
    header = json.dumps({**json.loads(header), "cwd": str(home.project)})
    return ["--session", _write_lines(home, f".pi/agent/sessions/-{project_slug(home)}--/copy.jsonl", [header, *rest])]


def _standalone(home: AgentHome) -> list[str]:
    return [flag for flag in home.setup.before_arguments if flag == "--standalone"]


def _opencode(home: AgentHome, path: Path) -> list:
    importing = ["import"] if home.name == "OpenCode 1" else ["session", "import"]
    done = home.run(home.program, *importing, *_standalone(home), path)
    assert done.returncode == 0, done.output
    return ["--session", json.loads(path.read_bytes())["info"]["id"]]


def _gemini_cli(home: AgentHome, path: Path) -> list:
    session = json.JSONDecoder().raw_decode(path.read_text("utf-8"))[0]["sessionId"]
    shutil.copyfile(path, home.path(f".gemini/tmp/project/chats/session-2026-01-01T00-00-{session[:8]}{path.suffix}"))
    return ["--resume", session]


def _qwen_code(home: AgentHome, path: Path) -> list:
    records = [{**json.loads(line), "cwd": str(home.project)} for line in _lines(path)]
    session = records[0]["sessionId"]
    _write_lines(home, f".qwen/projects/{project_slug(home)}/chats/{session}.jsonl", list(map(json.dumps, records)))
    return ["--resume", session]


def _copilot_cli(home: AgentHome, path: Path) -> list:
    header, *rest = _lines(path)
    start = json.loads(header)
    start["data"]["context"], session = {"cwd": str(home.project)}, start["data"]["sessionId"]
    copy = _write_lines(home, f".copilot/session-state/{session}/events.jsonl", [json.dumps(start), *rest])
    _copy_if_there(path.with_name(NOTES_FILE), copy.with_name(NOTES_FILE))
    if (workspace := path.with_name("workspace.yaml")).exists():
        home.write(
            copy.with_name(workspace.name), re.sub("(?m)^cwd: .*", f"cwd: {home.project}", workspace.read_text())
        )
    return [f"--resume={session}"]


def _cline(home: AgentHome, path: Path) -> list:
    session = json.loads(path.read_bytes())["sessionId"]
    source, target = str(path).removesuffix(".messages.json"), home.path(f".cline/data/sessions/{session}/{session}")
    shutil.copyfile(path, f"{target}.messages.json")
    _copy_if_there(Path(f"{source}.compaction.json"), Path(f"{target}.compaction.json"))
    _copy_if_there(path.with_name(NOTES_FILE), target.with_name(NOTES_FILE))
    if Path(f"{source}.json").exists():
        manifest = json.loads(Path(f"{source}.json").read_bytes())
        manifest |= {"cwd": str(home.project), "workspace_root": str(home.project)}
        manifest["messages_path"] = f"{target}.messages.json"
        if "compaction_path" in manifest:
            manifest["compaction_path"] = f"{target}.compaction.json"
        home.write(f"{target}.json", manifest)
    return ["--id", session]


_PLACES = {
    "claude": _claude_code,
    "codex": _codex,
    "pi": _pi,
    "opencode": _opencode,
    "gemini": _gemini_cli,
    "qwen": _qwen_code,
    "copilot": _copilot_cli,
    "cline": _cline,
}
