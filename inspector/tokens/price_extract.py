"""Read common prices from a bundled extract, as importing the whole price list is slower than counting a session.

The extract holds the prices of Claude and of GPT-5 and later. It is used only with the exact list that it was made
from. `python -m tests.support.price_extract` regenerates it.
"""

import json
import re
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from inspector.storage import resource

Periods = dict[str, list[list[float]]]
"""`Periods` maps an ISO date to the price tiers that apply from that date on.

A tier is a list of the input size at which it starts, its four `Prices`, and the price of a one-hour cache write.
"""
PATH = resource("price-extract.json")


def extracted(model: str, service: str = "") -> Periods | None:
    """Return a model's prices at a service level, or None if the extract does not cover them.

    A date at the end of a Claude model's name is ignored.
    """
    return _models().get(re.sub(r"^(claude-.*)-\d{8}$", r"\1", model), {}).get(service)


def list_checksum() -> int | None:
    """Return the checksum of the installed price list, or None in the desktop bundle, which has no source files."""
    package = find_spec("genai_prices")  # This does not import it.
    assert package and package.origin
    data = Path(package.origin).with_name("data.py")
    return zlib.crc32(data.read_bytes()) if data.is_file() else None


@cache
def _models() -> dict[str, dict[str, Periods]]:
    extract = json.loads(PATH.read_bytes())
    return extract["models"] if extract["checksum"] == list_checksum() else {}
