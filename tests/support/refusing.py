"""A folder that cannot be read, also for the administrator and on Windows, where permissions would not do it."""

import errno
import os
from pathlib import Path


def refuse(monkeypatch, folder):
    scandir = os.scandir

    def refusing(path):
        if not isinstance(path, int) and Path(path).is_relative_to(folder):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
