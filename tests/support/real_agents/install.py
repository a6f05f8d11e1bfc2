"""The versions of the agents that the proofs hold for, and their installation. It needs only the standard library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.real_agents.sandbox import SYSTEM_PATH

NODE_VERSION = 24
NODE_VARIABLE = "NODE24"
"""This environment variable names the folder that holds the Node with which the agents run."""


class Release(NamedTuple):
    variable: str
    """This environment variable tells the tests where the program is."""
    package: str
    program: str
    """The program's path is given from `node_modules`."""


RELEASES = {
    "Claude Code": Release("CLAUDE_BIN", "@anthropic-ai/claude-code@2.1.358", ".bin/claude"),
    "Codex": Release("CODEX_BIN", "@openai/codex@0.177.3", ".bin/codex"),
    "pi": Release("PI_RECENT_BIN", "@earendil-works/pi-coding-agent@1.10.0", ".bin/pi"),
    "pi 0.73": Release("PI_BIN", "@mariozechner/pi-coding-agent@0.73.1", ".bin/pi"),
    "OpenCode 1": Release("OPENCODE_BIN", "opencode-ai@1.19.5", "opencode-linux-x64/bin/opencode"),
    "OpenCode 2": Release("OPENCODE2_BIN", "@opencode/cli@2.2.5", "@opencode/cli-linux-x64/bin/opencode"),
    "Gemini CLI": Release("GEMINI_BIN", "@google/gemini-cli@0.72.0", ".bin/gemini"),
    "Qwen Code": Release("QWEN_BIN", "@qwen-code/qwen-code@0.24.4", ".bin/qwen"),
    "Copilot CLI": Release("COPILOT_BIN", "@github/copilot@1.0.102", ".bin/copilot"),
    "Cline": Release("CLINE_BIN", "cline@3.0.76", ".bin/cline"),
}

SYSTEM_PROGRAMS = {
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "ip": "iproute2",
    "tmux": "tmux",
    "Xvfb": "xvfb",
}
"""The sandbox needs these programs, which are given with their Debian packages."""


def install(folder: Path) -> dict[str, str]:
    """Install into `folder` the agents that are not there yet, and return the variables that name them to tests."""
    if sys.platform != "linux" or os.uname().machine != "x86_64":
        sys.exit("The proofs in real agents need Linux on x86-64.")
    missing = {package for name, package in SYSTEM_PROGRAMS.items() if not shutil.which(name, path=SYSTEM_PATH)}
    if missing:
        sys.exit(f"The sandbox lacks some programs. On Debian and Ubuntu: sudo apt install {' '.join(sorted(missing))}")
    node = _node_folder(folder / f"node-{NODE_VERSION}")
    variables = {NODE_VARIABLE: str(node)}
    for name, release in RELEASES.items():
        # Each release has a folder of its own, as two of them bring a program of the same name.
        own = folder / release.package.removeprefix("@").replace("/", "-").replace("@", "-")
        program, stamp = own / "node_modules" / release.program, own / "installed"
        if not (stamp.exists() and program.exists()):
            print(f"Installing {name} ({release.package}) into {own}", file=sys.stderr)
            npm = [str(node / "npm"), "install", "--loglevel=error", "--no-fund", "--no-audit", "--prefix", str(own)]
            _run([*npm, release.package], PATH=f"{node}{os.pathsep}{os.environ['PATH']}")
            if not program.exists():
                sys.exit(f"{release.package} was installed without {program}.")
            stamp.touch()
        variables[release.variable] = str(program)
    return variables


def _node_folder(prefix: Path) -> Path:
    """Return a folder with Node and npm: links to this machine's if that is new enough, or else conda-forge's."""
    folder = prefix / "bin"
    if (folder / "node").exists():
        return folder
    node, npm = shutil.which("node"), shutil.which("npm")
    if node and npm and int(subprocess.check_output([node, "--version"])[1:].split(b".")[0]) >= NODE_VERSION:
        # Node's own folder stays off the sandbox's PATH, as it may hold the machine's own agents.
        folder.mkdir(parents=True, exist_ok=True)
        for link, target in ((folder / "npm", npm), (folder / "node", node)):
            link.unlink(missing_ok=True)
            link.symlink_to(target)
    elif shutil.which("micromamba"):
        print(f"Installing Node {NODE_VERSION} into {prefix}", file=sys.stderr)
        source = ["--channel", "conda-forge", f"nodejs={NODE_VERSION}"]
        _run(["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix), *source])
    else:
        sys.exit(f"The agents need Node {NODE_VERSION} or newer with npm. Install that, or micromamba to fetch it.")
    return folder


def _run(command: list[str], **variables: str) -> None:
    if subprocess.call(command, env=os.environ | variables, stdout=sys.stderr):
        sys.exit(f"The install failed; {Path(command[0]).name}'s reason is above.")
