"""This module finds the context window that pi gives a model, which depends on the provider too."""

from functools import cache
from pathlib import Path

import msgspec

from inspector.files.json_values import count, mapping, mappings
from inspector.formats.agents.pi.folders import home_of
from inspector.formats.folders import Folders
from inspector.model.providers import GPT_INPUT_LIMIT, has_input_limit

UNSTATED_WINDOW = 128_000
"""pi gives this window to a model of the user's own that states none."""
_GPT_WITH_ROOM_FOR_A_REPLY = 400_000


def listed_window(provider: str, model: str) -> int | None:
    """Return the window from which pi takes its reserve: that in the user's `models.json`, or else in its catalogue."""
    return _users_window(provider, model) or _catalogue().get(provider, {}).get(model)


def _users_window(provider: str, model: str) -> int | None:
    """Return the window that the user's `models.json` gives a model, by defining the model or by overriding it."""
    folders = Folders.of_user()
    settings = mapping(mapping(folders.settings(home_of(folders) / "models.json").get("providers")).get(provider))
    if defined := [each for each in mappings(settings.get("models")) if each.get("id") == model]:
        return count(defined[-1].get("contextWindow")) or UNSTATED_WINDOW
    return count(mapping(mapping(settings.get("modelOverrides")).get(model)).get("contextWindow")) or None


def usual_window(provider: str, model: str) -> int | None:
    """Return the most input that a model takes in pi, or None if that is just the model's own window."""
    listed = listed_window(provider, model)
    if has_input_limit(model) and listed in (None, _GPT_WITH_ROOM_FOR_A_REPLY):
        return GPT_INPUT_LIMIT
    return listed


@cache
def _catalogue() -> dict[str, dict[str, int]]:
    return msgspec.json.decode(Path(__file__).with_name("windows.json").read_bytes(), type=dict[str, dict[str, int]])
