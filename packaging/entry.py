"""Where the bundle starts."""

import os
import sys

import platformdirs

from inspector import __version__, main

# The bundle's libraries are already found. The system's programs that we start, such as fc-list, must not get them.
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original

# PyInstaller gives matplotlib a new folder at every start, and it would list all the system's fonts each time.
cache = platformdirs.user_cache_path("transcript-inspector", appauthor=False)
os.environ["MPLCONFIGDIR"] = str(cache / f"matplotlib-{__version__}")

sys.exit(main())
