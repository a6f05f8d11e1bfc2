"""The window that pi gives a model. It comes from pi's own catalogue, and depends on the provider too."""

from functools import cache
from pathlib import Path

import msgspec

from inspector.model.providers import GPT_INPUT_LIMIT, has_input_limit

UNSTATED_WINDOW = 128_000
"""pi gives this window to a model of the user's own that states none."""
_GPT_WITH_ROOM_FOR_A_REPLY = 400_000


def listed_window(provider: str, model: str) -> int | None:
    """The window in pi's catalogue, from which pi takes its reserve."""
    return _catalogue().get(provider, {}).get(model)


def usual_window(provider: str, model: str) -> int | None:
    """The most input that the model takes in pi, or None if that is just the model's own window."""
    listed = listed_window(provider, model)
    if has_input_limit(model) and listed in (None, _GPT_WITH_ROOM_FOR_A_REPLY):
        return GPT_INPUT_LIMIT
    return listed


@cache
def _catalogue() -> dict[str, dict[str, int]]:
    return msgspec.json.decode(Path(__file__).with_name("windows.json").read_bytes(), type=dict[str, dict[str, int]])
