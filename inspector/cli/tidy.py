"""The `tidy` command lists or removes our folders of cut text whose session no longer exists."""

import argparse

from inspector.cli.printing import print_json, say
from inspector.document.library import file_size
from inspector.operations.delivery.leftovers import leftovers, remove
from inspector.text.wording import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="remove them; without this they are only listed")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(options: argparse.Namespace) -> None:
    found = leftovers()
    if options.remove:
        remove(found)
    if options.json:
        print_json([{"path": str(folder), "bytes": size, "removed": options.remove} for folder, size in found])
        return
    for folder, size in found:
        say(f"{file_size(size):>8}  {folder}")
    if not found:
        say("Every folder of cut text still has its session.")
    elif options.remove:
        say(f"Removed {plural(len(found), 'folder')}.")
    else:
        say("The session of each of these is gone. Add --remove to remove them.")
