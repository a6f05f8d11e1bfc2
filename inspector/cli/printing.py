"""Output that is safe whatever a transcript holds."""

import json
from typing import Any

from inspector.text.wording import escape_controls


def print_json(value: Any) -> None:
    """In ASCII, which carries lone surrogates and shows terminal escapes as text."""
    print(json.dumps(value, indent=1))


def say(text: str = "") -> None:
    print(escape_controls(text))
