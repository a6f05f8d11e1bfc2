#!/usr/bin/env python3
"""Build the sdist and from it the wheel, install that in a new environment, and use it from outside the checkout."""

import os
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
_IN_SDIST = {
    *("inspector", "resources", "docs", "packaging", "tests"),
    *("run.py", "README.md", "pyproject.toml", "PKG-INFO", ".gitignore"),
}


def run(*command: str | Path, inside: Path) -> None:
    # With the checkout on its path, Python would find there whatever the wheel lacks.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if subprocess.call(command, cwd=inside, env=environment):
        sys.exit(f"FAILED  {' '.join(map(str, command))}")


def environment_in(folder: Path) -> Path:
    """Returns the folder of its programs."""
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return folder / ("Scripts" if os.name == "nt" else "bin")


def wheel_faults(wheel: Path) -> list[str]:
    modules = {
        path.relative_to(ROOT).as_posix()
        for end in ("py", "toml", "json", "js", "ts")
        for path in ROOT.glob(f"inspector/**/*.{end}")
    }
    resources = (path for path in (ROOT / "resources").rglob("*") if path.is_file())
    needed = modules | {f"inspector/{path.relative_to(ROOT).as_posix()}" for path in resources}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    return [f"the wheel {'holds' if name in held else 'lacks'} {name}" for name in sorted(held ^ needed)]


def sdist_faults(sdist: Path) -> list[str]:
    with tarfile.open(sdist) as archive:
        held = {name.split("/")[1] for name in archive.getnames() if "/" in name}
    return [f"the sdist {'holds' if name in held else 'lacks'} {name}" for name in sorted(held ^ _IN_SDIST)]


def main() -> None:
    install = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        builder, user = environment_in(work / "builder"), environment_in(work / "user")
        run(builder / "python", *install, "build", inside=work)
        run(builder / "python", "-m", "build", "--quiet", "--outdir", work, ROOT, inside=work)
        (wheel,), (sdist,) = work.glob("*.whl"), work.glob("*.tar.gz")
        if faults := wheel_faults(wheel) + sdist_faults(sdist):
            sys.exit("\n".join(f"FAILED  {fault}" for fault in faults))
        print(f"ok      {wheel.name} holds the code and the resources, and nothing else", flush=True)
        run(user / "python", *install, wheel, inside=work)
        run(user / "python", HERE / "self_test.py", user / "transcript-inspector", inside=work)


if __name__ == "__main__":
    main()
