"""Recover the records on a malformed line, and word the warnings about files that were joined or wrongly encoded."""

import re

from inspector.files import records
from inspector.model.session import Problem

# Joining files leaves their byte order marks, a crash leaves zeros, and taking an array apart leaves commas.
_FILLER = re.compile("(?:[ \t\r\0\x1a\x1e,]|\xef\xbb\xbf)*+")
_MOST_RECORDS = 1000


def records_in(data: bytes) -> list[tuple[int, int]] | None:
    """Return the start and end of each JSON record on a line, or None if the line holds more than
    records and filler.
    """
    text = data.decode("latin-1")  # Latin-1 has one character for each byte, so positions are the same in both.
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
    """An `InvalidText` warns that some bytes are invalid in the file's encoding, so a saved copy would
    alter the text.
    """


def not_utf8(line: int | None) -> InvalidText:
    fault = f"Line {line} is the first that is not UTF-8" if line else "Some text in the database is not UTF-8"
    cause = "an editor may have saved it in another encoding, such as GBK or Windows-1252"
    return InvalidText(line, f"{fault}: {cause}. Such bytes are shown as \ufffd, and the session cannot be saved.")


def several_sessions(line: int | None, outcome: str) -> Problem:
    where = f", another from line {line} on" if line else ""
    return Problem(line, f"The file holds more than one session{where}; {outcome}.")
