"""Each real agent writes a session of its own against the stand-in, so that tests also meet the true file formats."""

import shutil
from pathlib import Path

from tests.support.real_agents.exchange import Reply, Request
from tests.support.real_agents.home import AgentHome
from tests.support.real_agents.models import obedient
from tests.support.real_agents.resuming import send

# A reply that reports this size makes the agent compact. Copilot CLI and Cline go by their own estimate instead.
NEARLY_FULL = {
    "Claude Code": 985_000,
    "Codex": 260_000,
    "pi": 190_000,
    "pi 0.73": 190_000,
    "OpenCode 1": 195_000,
    "OpenCode 2": 195_000,
    "Gemini CLI": 600_000,
    "Qwen Code": 170_000,
}
_CONTINUING = {"codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}
_TURNS = (
    "First list the tides. RUN[seq 10000 10900] RUN[ls no-such-file]",
    "Then the berths, to FILL the window. RUN[seq 20000 20300]",
    "Now the moorings. RUN[seq 30000 30300] RUN[seq 40000 40300]",
)


def write_session(name: str, folder: Path) -> Path:
    """Have the agent work for three turns in a new home, compacting if it can, and return its session's file.

    The file is moved out of the agent's folders with those beside it, so that saving a copy of it leaves them alone.
    """

    def model(request: Request) -> Reply:
        reply = obedient(request)
        if request.asks_for_summary:
            return reply
        is_full = "FILL" in request.prompt and not any(each.asks_for_summary for each in home.requests)
        # Gemini CLI forgets the reported size when it resumes, so it has to compact within the turn.
        if is_full and (reply.text or name == "Gemini CLI"):
            reply = reply._replace(input_tokens=NEARLY_FULL.get(name))
        return reply._replace(text=f"This is my {'answer' if reply.text else 'step'} number {len(home.requests)}.")

    home = AgentHome(name, folder / "home", model)
    try:
        if home.setup.command == "pi":
            home.add_settings(".pi/agent/settings.json", {"compaction": {"keepRecentTokens": 300}})
        for number, prompt in enumerate(_TURNS):
            allowing = home.setup.allowing_the_shell
            done = send(home, prompt, *allowing, *_continuing(home)) if number else home.ask(prompt, *allowing)
            assert done.returncode == 0, done.output
    finally:
        home.close()
    path = home.sessions[-1]
    return Path(shutil.move(path.parent, folder / "session")) / path.name


def _continuing(home: AgentHome) -> list[str]:
    if home.name == "Cline":
        return ["--id", home.sessions[-1].parent.name]
    return _CONTINUING.get(home.setup.command, ["--continue"])
