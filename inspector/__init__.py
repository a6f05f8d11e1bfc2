"""Transcript Inspector: see what fills an agent's context, cut it safely, and save a session that resumes.

The public Python surface is `main` and `__version__`. Every module below this package is private and may change
in any release; programs should use the command line and its JSON, which stay compatible.
"""

import os
from collections.abc import Sequence

__version__ = "0.2.0"
__all__ = ["__version__", "main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `transcript-inspector` with these arguments (the process's own by default) and return its exit status."""
    # Our arrays are small, and starting a pool of BLAS threads costs more CPU time than it could ever save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from inspector._launch import launch

    return launch(arguments)
