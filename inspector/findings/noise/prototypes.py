"""This module loads the built-in examples of noise, and splits a message into clauses to compare with them."""

import json
import re
from functools import cache
from typing import NamedTuple

from inspector.findings.noise.memory import prototype_of
from inspector.findings.noise.words import Phrase, tokens
from inspector.storage import resource

LONGEST = 300
_CLAUSE_END = re.compile(r"[.,;:!?…~\n。，、；：！？～—–()（）]+| - ")
_DECORATION = re.compile(r"[\u2600-\u27bf\ufe0f\u200d\U0001f300-\U0001faff*]")
# Code, paths, addresses and numbers are particulars, which small talk does not have. A thumb or a tick is a decision.
_PARTICULARS = re.compile(r"[`/\\_=<>{}\[\]@#$\d👍👎✅❌✔]|[A-Za-z]\.[a-z]{1,4}\b")


class Prototypes(NamedTuple):
    """`Prototypes` holds the built-in example texts that a message is compared with to decide whether it is noise."""

    noise: tuple[str, ...]
    substance: tuple[str, ...]
    """These examples are not noise: they are decisions and requests that are as short and as polite as small talk."""
    asides: frozenset[Phrase]
    """These phrases are interjections and forms of address, which count neither for noise nor against it."""


@cache
def prototypes() -> Prototypes:
    stored = json.loads(resource("noise/prototypes.json").read_bytes())
    noise, substance = (
        tuple(text for texts in stored[side].values() for text in texts.split("|")) for side in ("noise", "substance")
    )
    return Prototypes(noise, substance, frozenset(map(tokens, stored["asides"].split("|"))))


def is_testable(text: str) -> bool:
    """Return whether a text can be judged as noise at all, which needs it to be short and to hold a letter."""
    return len(text) <= LONGEST and any(map(str.isalpha, text))


def has_particulars(text: str) -> bool:
    """Return whether a text holds something that small talk does not, such as code, a path or a number."""
    return bool(_PARTICULARS.search(text))


def clauses(text: str) -> list[str]:
    """Split a message into the clauses to score, without its interjections.

    A clause of small talk about memory is replaced by the example of noise that it stands for.
    """
    parts = (" ".join(part.split()) for part in _CLAUSE_END.split(_DECORATION.sub(" ", text)))
    worded = [part for part in parts if any(map(str.isalpha, part))]
    said = [part for part in worded if tokens(part) not in prototypes().asides] or [text]
    return [prototype_of(part, has_question_mark=f"{part}?" in text or f"{part}？" in text) or part for part in said]
