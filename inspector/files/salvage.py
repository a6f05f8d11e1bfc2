"""What can be had of files that were joined, or saved in another encoding, and the warnings on them."""

import re

from inspector.files import records
from inspector.model.session import Problem

# Joining files leaves their byte order marks, a crash leaves zeros, and taking an array apart leaves commas.
_FILLER = re.compile("(?:[ \t\r\0\x1a\x1e,]|\xef\xbb\xbf)*+")
_MOST_RECORDS = 1000


def records_in(data: bytes) -> list[tuple[int, int]] | None:
    """Where each record starts and ends, if the line holds nothing but whole records and filler between them."""
    text = data.decode("latin-1")  # One character a byte, so that positions carry over.
    spans: list[tuple[int, int]] = []
    end = 0
    while (filler := _FILLER.match(text, end)) and (start := filler.end()) < len(text):
        if text[start] != "{" or len(spans) == _MOST_RECORDS:
            return None
        try:
            _, end = records.DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            return None
        spans.append((start, end))
    return spans


def salvaged(line: int) -> Problem:
    return Problem(line, f"Line {line} is not one JSON record. What it holds was read, but its agent may skip it.")


class InvalidText(Problem):
    """Some bytes are not text in the file's encoding, so a copy would hold other text than the original."""


def not_utf8(line: int | None) -> InvalidText:
    fault = f"Line {line} is the first that is not UTF-8" if line else "Some text in the database is not UTF-8"
    cause = "an editor may have saved it in another encoding, such as GBK or Windows-1252"
    return InvalidText(line, f"{fault}: {cause}. Such bytes are shown as \ufffd, and the session cannot be saved.")


def several_sessions(line: int | None, outcome: str) -> Problem:
    where = f", another from line {line} on" if line else ""
    return Problem(line, f"The file holds more than one session{where}; {outcome}.")
