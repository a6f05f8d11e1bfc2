"""The built-in prototypes, and how a message is cut up to be compared with them."""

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
    noise: tuple[str, ...]
    substance: tuple[str, ...]
    """Decisions and requests that are as short and as polite as noise."""
    asides: frozenset[Phrase]
    """Interjections and forms of address, which say nothing either way."""


@cache
def prototypes() -> Prototypes:
    stored = json.loads(resource("noise/prototypes.json").read_bytes())
    noise, substance = (
        tuple(text for texts in stored[side].values() for text in texts.split("|")) for side in ("noise", "substance")
    )
    return Prototypes(noise, substance, frozenset(map(tokens, stored["asides"].split("|"))))


def is_testable(text: str) -> bool:
    return len(text) <= LONGEST and any(map(str.isalpha, text))


def has_particulars(text: str) -> bool:
    return bool(_PARTICULARS.search(text))


def clauses(text: str) -> list[str]:
    """Give the clauses that say something. One that is about memory comes as the prototype that it stands for."""
    parts = (" ".join(part.split()) for part in _CLAUSE_END.split(_DECORATION.sub(" ", text)))
    worded = [part for part in parts if any(map(str.isalpha, part))]
    said = [part for part in worded if tokens(part) not in prototypes().asides] or [text]
    return [prototype_of(part, has_question_mark=f"{part}?" in text or f"{part}？" in text) or part for part in said]
