#!/usr/bin/env python3
"""Run Transcript Inspector from a checkout, with nothing installed but Python.

    python3 run.py [ARGUMENT ...]           the application, with any of its arguments
    python3 run.py --tests [ARGUMENT ...]   the tests, with any of pytest's
    python3 run.py --agents [ARGUMENT ...]  install the real agents, and run the tests that use them (see its --help)

The first run makes an environment in .venv. It is brought up to date whenever pyproject.toml changes.
"""

import argparse
import hashlib
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extra: str) -> None:
    # The install points at this folder, so a moved checkout needs it again.
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extra}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    try:
        if not PYTHON.exists() or subprocess.call([PYTHON, "-c", "import pip"], stderr=subprocess.DEVNULL):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError, SystemExit):
        sys.exit("Python could not make an environment. On Debian and Ubuntu: sudo apt install python3-venv")
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extra}"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed; pip's reason is above.")
    # pip compiles what it installs, but not a checkout, which Python would then compile during the first commands.
    subprocess.call([PYTHON, "-m", "compileall", "-q", ROOT / "inspector"], stdout=sys.stderr)
    stamp.write_text(wanted)


def run_tests(arguments: list[str]) -> int:
    prepare("[test]")
    return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)


def run_agent_proofs(arguments: list[str]) -> int:
    """Install the pinned agents where they are missing, and run the tests that use them."""
    from tests.support.real_agents.install import install

    parser = argparse.ArgumentParser(
        "run.py --agents",
        description=run_agent_proofs.__doc__,
        epilog="Other arguments go to pytest.",
        allow_abbrev=False,
    )
    parser.add_argument("--into", type=Path, default=ROOT / ".agents-for-tests", help="the folder for the agents")
    parser.add_argument("--variables", action="store_true", help="print shell lines that name the agents; run no test")
    options, for_pytest = parser.parse_known_args(arguments)
    variables = install(options.into.resolve())
    if options.variables:
        print("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()))
        return 0
    os.environ.update(variables)
    return run_tests(["-m", "real_agent", *for_pytest])


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is where an older Python is told so
        sys.exit("Transcript Inspector needs Python 3.11 or newer.")
    if arguments[:1] == ["--tests"]:
        return run_tests(arguments[1:])
    if arguments[:1] == ["--agents"]:
        return run_agent_proofs(arguments[1:])
    prepare("")
    # -P keeps the current folder, which may be anyone's project, out of the import path.
    command = [str(PYTHON), "-P", "-m", "inspector", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
