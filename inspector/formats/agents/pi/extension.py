"""pi's extension is a package of TypeScript modules, which it loads from its `extensions` folder."""

from pathlib import Path

from inspector.formats.agents.pi.folders import home_of
from inspector.formats.extensions import DESCRIPTION, NAME, Extension, Installation, json_file, scripts
from inspector.formats.folders import Folders


def _folder(folders: Folders) -> Path:
    return home_of(folders) / "extensions" / NAME


def _files(installation: Installation) -> dict[str, bytes]:
    modules = ["inspect.ts", "compact.ts"] if installation.policy else ["inspect.ts"]
    package = {"name": NAME, "description": DESCRIPTION, "pi": {"extensions": [f"./{name}" for name in modules]}}
    return {**scripts(__file__, modules), "program.js": installation.as_module(), "package.json": json_file(package)}


EXTENSION = Extension(
    _folder,
    _files,
    usage="Type /reload in pi. Then /inspect opens the window, and /inspect 50% fits the session without it.",
)
