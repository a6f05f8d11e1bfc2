"""An extract of the price list, which takes longer to import than a long session takes to count.

It holds the standard prices of Claude models, and is used only with the very list that it was made from.
`python -m tests.support.price_extract` makes it again.
"""

import json
import re
import zlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from inspector.storage import resource

Periods = dict[str, list[list[float]]]
"""From each ISO date on, the tiers, each as its start, its four prices and that of a write for an hour."""
PATH = resource("price-extract.json")


def extracted(model: str) -> Periods | None:
    """The prices of a model, whose name may end in its date."""
    return _models().get(re.sub(r"-\d{8}$", "", model))


def list_checksum() -> int | None:
    """It is None in the desktop bundle, which has no source files."""
    package = find_spec("genai_prices")  # This does not import it.
    assert package and package.origin
    data = Path(package.origin).with_name("data.py")
    return zlib.crc32(data.read_bytes()) if data.is_file() else None


@cache
def _models() -> dict[str, Periods]:
    extract = json.loads(PATH.read_bytes())
    return extract["models"] if extract["checksum"] == list_checksum() else {}
