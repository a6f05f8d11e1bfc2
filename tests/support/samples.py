"""The public sample sessions, which live beside the project and are not part of it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"


def sample(name):
    if not (DATA / name).exists():
        pytest.skip("the sample sessions in ../shared/data are absent")
    return DATA / name


def samples(pattern):
    """Return the files in ../shared that match a pattern, or skip the test if there are none."""
    return sorted(SHARED.glob(pattern)) or pytest.skip("the sample sessions in ../shared are absent")
