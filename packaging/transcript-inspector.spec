# PyInstaller's recipe for Linux, macOS and Windows. Run it through bundle.py.
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from PyInstaller.utils.hooks import copy_metadata

sys.path[:0] = [SPECPATH, str(Path(SPECPATH).parent)]
import contents
import icons
from inspector import __version__
from inspector.library import cache

ROOT = contents.ROOT
NAME, TITLE = "transcript-inspector", "Transcript Inspector"


def needs(file):
    # Only direct links, where ldd would follow the system's libraries too.
    return re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", file], text=True))


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, re.findall(r"\d+", __version__)[:3]), 0)
    texts = {"ProductName": TITLE, "FileDescription": TITLE, "ProductVersion": __version__, "FileVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 1200])])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


def program(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, upx=False, **options)


# The metadata holds each library's licence, and some of them read their own version or plugins from it.
dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
metadata = {each for line in dependencies for each in copy_metadata(Requirement(line).name, recursive=True)}
agent_files = [path for end in ("toml", "json", "js", "ts") for path in ROOT.glob(f"inspector/**/*.{end}")]
agent_data = [(str(path), str(path.parent.relative_to(ROOT))) for path in agent_files]
edition = Path(workpath) / cache.EDITION_FILE
edition.write_text(cache.edition(), "ascii")

analysis = Analysis(
    [str(ROOT / "packaging" / "entry.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "inspector/resources"), (str(edition), "inspector"), *agent_data, *sorted(metadata)],
    hiddenimports=[*contents.own_modules(), *contents.MODEL_CLIENTS],
    excludes=contents.UNWANTED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["QtAgg", "Agg", "SVG"]}},
)
# PyInstaller only warns about these, and the program would fail when someone came to use that part.
if absent := {*contents.own_modules(), *contents.MODEL_CLIENTS} - {name for name, *_ in analysis.pure}:
    sys.exit(f"These modules could not be collected: {', '.join(sorted(absent))}")

modules = PYZ(analysis.pure)
binaries = contents.wanted(analysis.binaries)
datas = contents.wanted(analysis.datas)

if sys.platform == "win32":
    # Windows gives a program either a console or none, so the window and the commands each get their own.
    shared = {"icon": icons.ico(Path(workpath)), "version": windows_version()}
    programs = [program(TITLE, console=False, **shared), program(NAME, console=True, **shared)]
elif sys.platform == "darwin":
    programs = [program(NAME, console=False)]
else:
    programs = [program(NAME)]
    binaries = contents.linked(binaries, needs)
    datas = contents.without_loose_links(datas, binaries)
    for at, (name, source, kind) in enumerate(binaries):
        if contents.WORTH_STRIPPING.match(name):
            stripped = Path(workpath) / Path(name).name
            subprocess.check_call(["strip", "--strip-debug", "-o", stripped, source])
            binaries[at] = (name, str(stripped), kind)

folder = COLLECT(*programs, binaries, datas, name=NAME, upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=icons.icns(Path(workpath)),
        bundle_identifier=NAME,
        version=__version__,
        info_plist={
            "CFBundleVersion": __version__,
            # Offered under Open With, without taking these common endings from the programs that own them.
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Agent session",
                    "CFBundleTypeExtensions": ["jsonl", "json", "zst", "gz", "db", "sqlite"],
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                }
            ],
            "LSApplicationCategoryType": "public.app-category.developer-tools",
            "NSHighResolutionCapable": True,
            "NSRequiresAquaSystemAppearance": False,
        },
    )
