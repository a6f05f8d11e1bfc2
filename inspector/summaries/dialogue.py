"""What the user and the agent said, in order, so that an answer such as "yes, the second" keeps its question."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from inspector.summaries.notes import Note, Piece, Section
from inspector.summaries.sentences import CONSTRAINT, DECISION, Sentence, bulk, sentences, weighed

_SHORT_ANSWER = 80
_CHOICE = re.compile(r"(?<![A-Za-z\d'’])([A-Fa-f]|\d{1,2})(?![A-Za-z\d'’])")
_OPTION = re.compile(r"(?:Option )?[(（]?([A-Fa-f]|\d{1,2})\s?[.):：、）—–]")
_QUESTION = ("?", "？", "؟")


class Speaker(StrEnum):
    USER = "User: "
    AGENT = "Agent: "


class Remark(NamedTuple):
    speaker: Speaker
    text: str
    final: bool = False
    """An agent's remark that is known to be a conclusion, rather than a word between two tool calls."""


def talk_notes(remarks: Sequence[Remark]) -> Iterator[Note]:
    requests = [at for at, remark in enumerate(remarks) if remark.speaker is Speaker.USER and not _bare(remark)]
    replies = [at for at, remark in enumerate(remarks) if remark.speaker is Speaker.AGENT]
    weights = [_request_weight(remark, at, requests, len(remarks)) for at, remark in enumerate(remarks)]
    last_asked = max(requests, default=0)
    for at, remark in enumerate(remarks):
        following = remarks[at + 1] if at + 1 < len(remarks) else None
        answer = following.text if following and following.speaker is Speaker.USER else ""
        if remark.speaker is Speaker.AGENT:
            concludes = remark.final or bool(answer) or at == replies[-1]
            pieces = _reply(remark.text, concludes, at == replies[-1], (at + 1) / len(remarks))
            if not concludes and at < last_asked:
                # Its turn has ended, and the reply that ended it tells the same story better.
                pieces = [Piece(piece.text, 0.75 * piece.weight) for piece in pieces]
            if answer and bulk(answer) <= _SHORT_ANSWER:
                pieces = _with_question(pieces, answer, weights[at + 1])
        elif _bare(remark) and (answer or not following):
            continue  # A command such as /theme, which the model never answered.
        else:
            pieces = _request(remark.text, weights[at])
        yield Note(Section.TALK, remark.speaker, pieces)


def _bare(remark: Remark) -> bool:
    return re.fullmatch(r"/[\w:-]+", remark.text) is not None


def _request_weight(remark: Remark, at: int, requests: Sequence[int], count: int) -> float:
    if requests and at == requests[0]:
        return 10
    # A bare "yes" says little, unless it is the newest word.
    slight = bulk(remark.text) < 16
    if requests and at == requests[-1]:
        return 8.5 if slight else 10
    return (3.5 if slight else 6.5) + 2 * at / count


def _request(text: str, weight: float) -> list[Piece]:
    found = sentences(text)
    rules = [not sentence.pasted and CONSTRAINT.search(sentence.text) is not None for sentence in found]
    merits = [
        3 * (at == 0) + 2 * (at == len(found) - 1) + 1.5 * rules[at] + _asks(sentence) - 2.5 * sentence.pasted
        for at, sentence in enumerate(found)
    ]
    pieces = weighed(found, merits, weight, half=700 if weight == 10 else 400)
    # A rule holds however long ago it was given.
    return [
        Piece(piece.text, piece.weight * max(1, 9 / weight)) if rule else piece
        for piece, rule in zip(pieces, rules, strict=True)
    ]


def _asks(sentence: Sentence) -> bool:
    return sentence.text.endswith(_QUESTION)


def _reply(text: str, concludes: bool, newest: bool, recency: float) -> list[Piece]:
    found = sentences(text)
    merits = merits_of(found)
    if newest:
        return weighed(found, merits, 9, half=700)
    said = [sentence.text for sentence in found if _substantial(sentence)]
    if concludes and (said or not text.endswith((":", "："))):
        return weighed(found, merits, 5 + 2.5 * recency, half=450)
    # Between two tool calls an agent either announces the next one, briefly, or says what it has found.
    telling = bool(said) and any(DECISION.search(sentence.text) for sentence in found)
    return weighed(found, merits, 1 + 1.5 * telling + min(sum(map(bulk, said)) / 120, 3) + 0.8 * recency, half=400)


def _substantial(sentence: Sentence) -> bool:
    text = sentence.text
    slight = bulk(text) < 30 or (text.isascii() and text.count(" ") < 4) or (text[-1] in ":：" and bulk(text) < 70)
    return not (slight or sentence.heading or sentence.pasted)


def merits_of(found: Sequence[Sentence]) -> list[float]:
    """How much each sentence of a reply or a report tells. Writers put their answer first."""
    merits, before = [], 0
    for sentence in found:
        cues = 0.8 * bool(DECISION.search(sentence.text)) + 0.3 * ("`" in sentence.text) - 0.8 * _asks(sentence)
        merits.append(2 / (1 + before) + cues - 2.5 * (not _substantial(sentence)) - sentence.pasted)
        before += _substantial(sentence)
    return merits


def _with_question(pieces: list[Piece], answer: str, weight: float) -> list[Piece]:
    """Raise the question that a short answer answers, and the options that it picks, to the answer's weight."""
    picked = {label.lower() for label in _CHOICE.findall(answer) if label != "a" or bulk(answer) < 10}
    options = {match[1].lower(): at for at, piece in enumerate(pieces) if (match := _OPTION.match(piece.text))}
    needed = [at for label, at in options.items() if label in picked]
    needed += [at for at, piece in enumerate(pieces) if piece.text.endswith(_QUESTION)][-1:]
    return [Piece(piece.text, max(piece.weight, weight)) if at in needed else piece for at, piece in enumerate(pieces)]
