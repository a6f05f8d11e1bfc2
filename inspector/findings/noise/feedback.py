"""This module stores, between runs, what the user has taught the noise detector and the settings chosen for it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import msgspec

from inspector.model.errors import InspectorError
from inspector.storage import config_folder, write_json

_VERSION = 1


@dataclass(frozen=True)
class Lessons:
    """`Lessons` holds the texts that the user marked as noise or as not noise, and the user's settings for noise."""

    noise: tuple[str, ...] = ()
    """`noise` lists the texts that the user marked as noise, oldest first."""
    not_noise: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """`thresholds` maps an embedder's name to the noise threshold that the user chose for it."""
    model: str = ""
    """`model` is a sentence model's name on Hugging Face, or its folder. It is empty for the built-in embedder."""


def lessons_path() -> Path:
    return config_folder() / "noise.json"


def load_lessons() -> Lessons:
    """Load the user's stored lessons, or empty ones if there is no file. An unusable file raises `InspectorError`."""
    path = lessons_path()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise InspectorError(f"{path} is from another version, so it is neither used nor changed.")
        lessons = msgspec.convert(stored, Lessons)
        return replace(lessons, thresholds={name: at for name, at in lessons.thresholds.items() if 0 < at <= 1})
    except FileNotFoundError:
        return Lessons()
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InspectorError(
            f"{path} cannot be read, so nothing is remembered until it is mended or removed."
        ) from error


def save_lessons(lessons: Lessons) -> None:
    load_lessons()  # Raises for a file that must not be overwritten.
    try:
        write_json(lessons_path(), {"version": _VERSION, **asdict(lessons)})
    except OSError as error:
        raise InspectorError(f"Cannot write {lessons_path()}: {error.strerror}.") from error
