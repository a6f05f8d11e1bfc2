#!/usr/bin/env python3
"""Use an installed Transcript Inspector as a new user would: outside the checkout, with an empty home."""

import argparse
import gzip
import json
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import zstandard
from PIL import Image, ImageChops

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))
from inspector.cli.commands import COMMANDS  # noqa: E402
from inspector.library.workers import SHARE_OF_A_PROCESS  # noqa: E402
from tests.support.model_server import ModelServer  # noqa: E402

_PASSED_ON = ("PATH", "LANG", "SYSTEMROOT", "WINDIR", "TEMP", "TMP", "TMPDIR")
_HOMES = ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_APPDATA")
_DEMO, _STUCK = "demo.jsonl", "stuck-demo.jsonl"


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED  {what}")
    print(f"ok      {what}", flush=True)


class User:
    def __init__(self, program: Path, home: Path) -> None:
        self.program, self.home = program, home
        self.used: set[str] = set()
        self.environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        self.environment |= dict.fromkeys(_HOMES, str(home))
        self.environment["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        self.environment["TRANSCRIPT_INSPECTOR_AGENT_PATH"] = ""
        self.environment["TRANSCRIPT_INSPECTOR_SYSTEM_SETTINGS"] = ""
        for name in (_DEMO, _STUCK):
            (home / name).write_bytes(gzip.decompress((ROOT / "resources" / f"{name}.gz").read_bytes()))

    def run(self, *arguments: str, status: int = 0, under: tuple[str, ...] = ()) -> str:
        """What it printed: the output, or the complaint if it was meant to fail."""
        self.used.add(arguments[0])
        command = [*under, str(self.program), *arguments]
        done = subprocess.run(command, cwd=self.home, env=self.environment, capture_output=True, timeout=300)
        errors = done.stderr.decode(errors="replace")
        if done.returncode != status or "Traceback" in errors:
            sys.exit(f"FAILED  {' '.join(arguments)} ended with status {done.returncode}\n{errors}")
        return errors if status else done.stdout.decode(errors="replace")

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def picture(self, *arguments: str, under: tuple[str, ...] = ()) -> Image.Image:
        path = self.home / "window.png"
        path.unlink(missing_ok=True)
        self.run(*arguments, "--screenshot", path.name, under=under)
        with Image.open(path) as image:
            return image.convert("RGB")


def shows_a_session(picture: Image.Image) -> bool:
    """A chart is a broad area of colour in the upper half, and rows are fine detail near the bottom."""
    width, height = picture.size
    upper = picture.crop((0, 0, width, height // 2)).convert("HSV").getchannel("S")
    lower = picture.crop((0, height * 2 // 3, width, height)).convert("L")
    edges = ImageChops.difference(lower, ImageChops.offset(lower, 1, 0))
    return _share_over(upper, 50) > 0.04 and _share_over(edges, 40) > 0.02


def _share_over(channel: Image.Image, level: int) -> float:
    return sum(channel.histogram()[level:]) / (channel.width * channel.height)


def draws(user: User) -> None:
    require(not shows_a_session(user.picture()), "the empty window is drawn, and is not taken for a session")
    require(shows_a_session(user.picture("--demo")), "the demo is drawn, with its chart and its rows")
    if sys.platform != "linux":
        return
    require("no display" in user.run("--demo", status=1), "a missing display is explained")
    if not shutil.which("xvfb-run"):
        print("skipped a real window: xvfb-run is not installed")
        return
    # Naming the platform rules out the fallback to drawing offscreen.
    x11 = ("xvfb-run", "-a", "-s", "-screen 0 1280x800x24", "env", "QT_QPA_PLATFORM=xcb")
    require(shows_a_session(user.picture("--demo", under=x11)), "the demo is drawn in a real window")


def counts(user: User) -> None:
    stats, sent = user.ask("stats", _DEMO), user.ask("context", _DEMO)
    require(stats["format"] == "claude-code" and not stats["warnings"], "stats reads the demo")
    require(0 < sum(row["tokens"] for row in sent) <= stats["context_tokens"] < stats["window"], "context is counted")
    require(len(user.ask("list", _DEMO)) == stats["rows"] > len(sent), "list gives every row")
    require(user.ask("turns", _DEMO)[-1]["last"] == stats["rows"], "turns reach the last row")
    require(user.ask("findings", _DEMO), "findings finds waste")
    require(user.ask("replay", _DEMO, "--preset", "codex")["series"], "replay runs under a preset")
    require(user.ask("sessions", "."), "sessions finds the demo")
    (user.home / "packed.zst").write_bytes(zstandard.compress((user.home / _DEMO).read_bytes()))
    require(user.ask("stats", "packed.zst")["rows"] == stats["rows"], "a compressed session opens")
    user.run("export", _DEMO, "--as", "openai", "-o", "exported.json")
    # This is the last format to be tried, so every reader has been imported.
    require(user.ask("stats", "exported.json")["format"] == "openai", "an export opens again")


def edits(user: User) -> None:
    for name, *how in (("snip", "--auto"), ("clear", "--auto"), ("compress", "--auto"), ("fit", "--target", "50%")):
        (user.home / name).mkdir()
        edit = user.ask(name, _DEMO, *how, "-o", name)
        reopened = edit["saved_to"] and user.ask("stats", edit["saved_to"])["context_tokens"]
        require(reopened and reopened < edit["tokens_before"], f"{name} saves a smaller session")


def redacts(user: User) -> None:
    """The scanner is a native library. Its rules know this made-up key, and our own shapes do not."""
    key = "npm_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    (user.home / "leaky.json").write_text(json.dumps([{"role": "user", "content": f"Publish with {key} today"}]))
    copy = user.ask("redact", "leaky.json", "--save")["saved_to"]
    require(copy and key not in Path(copy).read_text("utf-8"), "redact finds and masks a key")
    require(user.ask("tidy") == [], "tidy finds nothing left over")


def puts_back(user: User) -> None:
    row = user.ask("lost", _DEMO)[0]["rows"][0]
    edit = user.ask("restore", _DEMO, "--range", f"{row}:{row}", "--save")
    require(user.ask("stats", edit["saved_to"])["context_tokens"] > edit["tokens_before"], "what was lost comes back")
    mended = user.ask("doctor", _STUCK, "--save")
    verdicts = mended["verdict"], user.ask("doctor", mended["saved_to"])["verdict"]
    require(verdicts == ("stuck", "healthy"), "doctor mends a stuck session")


def converts(user: User) -> None:
    for agent in ("claude-code", "codex", "pi"):
        new = user.ask("convert", _DEMO, "--to", agent, "--save")["saved_to"]
        require(user.ask("stats", new)["format"] == agent, f"convert writes a session of {agent}")


def sums_up(user: User) -> None:
    """Enough sessions for the work to go to processes of their own."""
    (folder := user.home / "many").mkdir()
    demo = (user.home / _DEMO).read_bytes()
    copies = 2 * SHARE_OF_A_PROCESS // len(demo) + 1
    for number in range(copies):
        (folder / f"{number}.jsonl").write_bytes(demo)
    one, many = user.ask("report", _DEMO), user.ask("report", "many", "--threshold")
    require(many["sessions"] == copies and not many["unreadable"], "report reads every session")
    require(many["input_tokens"] == one["input_tokens"] > 0 and many["cost"], "report counts a repeated call once")
    request = next(row["text"] for row in user.ask("list", _DEMO) if row["kind"] == "user")
    require(len(user.ask("search", request[:30].upper(), "many")) == copies, "search finds a request")


def summarises(user: User) -> None:
    for api in ("openai", "anthropic"):
        with ModelServer() as server:
            endpoint = ("--model", "stand-in", "--api", api, "--endpoint", server.url(api))
            outcome = user.ask("compress", _DEMO, "--auto", *endpoint)["outcome"]
            require(outcome == "compressed" and server.requests, f"the {api} client works, on a local stand-in")


def connects(user: User) -> None:
    """The extensions' scripts are data files, which a build could leave out."""
    for agent, ending, version in (("claude-code", "js", "2.1.358"), ("pi", "ts", "1.10.0")):
        paths = user.ask("connect", agent, "--compact-at", "120k")["installed"]
        installed = {path.name: path for path in map(Path, paths) if path.is_file()}
        require({f"inspect.{ending}", f"compact.{ending}"} <= installed.keys(), f"connect installs for {agent}")
        asked = json.dumps({"window": 200_000, "version": version})
        answer = user.run("run-policy", "threshold", agent, str(installed["policy.toml"]), asked)
        require(json.loads(answer)["threshold"] == 120_000, "the installed policy is read back")
        user.run("connect", agent, "--remove")
        require(not any(map(Path.exists, installed.values())), "and removes what it installed")


def inspects(user: User) -> None:
    """An agent starts the command that was installed, and that command starts the window's process in turn."""
    module = next(path for path in map(Path, user.ask("connect", "pi")["installed"]) if path.name == "program.js")
    program = json.loads(module.read_text("utf-8").partition("program = ")[2].partition("\n")[0])

    def answer(*options: str) -> Any:
        command, environment = [*program, "inspect", _DEMO, "--json", *options], {**user.environment, "PATH": ""}
        return json.loads(subprocess.check_output(command, cwd=user.home, env=environment, timeout=300))

    require(answer("--size=50%")["saved_to"], "the installed command fits a session, with no PATH")
    if sys.platform == "linux":
        require("no display" in answer()["message"], "and asks for the window")
    require("already fits" in user.run("inspect", _DEMO, "--size=100%"), "inspect leaves a session that fits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the installed transcript-inspector")
    program = parser.parse_args().program.absolute()
    with tempfile.TemporaryDirectory() as home:
        user = User(program, Path(home))
        for part in (draws, counts, edits, redacts, puts_back, converts, sums_up, summarises, connects, inspects):
            part(user)
        require(user.used >= set(COMMANDS), "every command was run")


if __name__ == "__main__":
    main()
