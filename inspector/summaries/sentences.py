"""Split prose of any language into sentences, and guess which of them matter.

Position, length and names do most of the work. The cue words add to that in the languages that they cover.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.summaries.notes import GAP, Piece
from inspector.text.wording import one_line

# Sizes are in UTF-8 bytes, which follow tokens across scripts far better than characters do.
_LONGEST_SENTENCE = 360
_MOST_READ = 12_000
_END = re.compile(r"(?<=[^\d\s][.!?])(?<!\b\w\.)\s+(?=[^a-z])|(?<=[^\W\d]{3}[.!?])\s+|(?<=[。！？؟।])(?![」』）”])\s*")
_MARKUP = re.compile(r"\*\*(?=\S)(.+?)\*\*|^\s*(?:#{1,6}|[-*•>])\s+")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\((?!\w+://)[^()\s]*[./][^()\s]*\)")
_WORD = re.compile(r"\w")
_PROSE = re.compile(r"[^\W\d_]|[ ,.'’、。，]")


def _cues(words: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b|{unspaced}", re.IGNORECASE)


CONSTRAINT = _cues(
    r"must|never|always|only|don['’]?t|do not|should(?:n['’]?t)?|make sure|avoid|instead|without|keep|prefer"
    r"|required?|nunca|siempre|sempre|debes?|deve|jamais|toujours|doit"
    r"|niemals|nie|immer|muss|darf|нельзя|всегда|никогда|должн\w+",
    "必须|必須|不要|不能|不得|不许|禁止|务必|務必|一定要|只能|只用|别用|保持|注意"
    "|ないで|必ず|べき|だけ|のみ|いけ(?:ない|ません)|반드시|하지 마|금지",
)
DECISION = _cues(
    r"decided?|chose|instead|because|root cause|the (?:fix|cause|bug|issue|problem|reason)|found|turns out|recommend\w*"
    r"|fixed|added|changed|removed|renamed|implemented|committed|confirmed|pass(?:es|ed)?|fail(?:s|ed)?"
    r"|remain\w*|not yet|porque|decid\w+|parce que|décid\w+|weil|entschieden|потому что|решил\w*",
    "决定|決定|因为|因為|原因|改为|改用|采用|採用|修复|发现|建议|已经|ことに|ため|修正|追加|変更|更新|完了|결정|때문|수정",
)


class Sentence(NamedTuple):
    text: str
    pasted: bool = False
    """Code, a table or a program's output, rather than something said."""
    heading: bool = False
    ends_line: bool = False


def bulk(text: str) -> int:
    return len(text.encode(errors="replace"))


def clipped(text: str, most: int = _LONGEST_SENTENCE) -> str:
    """One harmless line of at most about `most` bytes."""
    line = one_line(text, most)
    return line if bulk(line) <= most else line.encode()[:most].decode(errors="ignore") + GAP


def sentences(text: str) -> list[Sentence]:
    if len(text) > _MOST_READ:
        # What someone wants is said before or after what they paste.
        text = f"{text[: _MOST_READ // 2]}{GAP}\n{GAP}{text[-_MOST_READ // 2 :]}"
    found: list[Sentence] = []
    fenced = False
    for line in text.splitlines():
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif _WORD.search(line):
            plain = line if fenced else _MARKUP.sub(lambda match: match[1] or "", _LINK.sub(r"\1", line))
            pasted = fenced or line.startswith("|") or len(_PROSE.findall(plain)) < 0.7 * len(plain)
            heading = line.startswith("#") and not fenced
            parts = [plain] if pasted else [part for whole in _END.split(plain) for part in _clauses(whole)]
            found += [Sentence(clipped(part), pasted, heading, part is parts[-1]) for part in parts if part.strip()]
    return found or ([Sentence(clipped(text))] if text.strip() else [])


def _clauses(sentence: str) -> Iterator[str]:
    """A run-on sentence in parts, so that its end is not lost to the limit on length."""
    while bulk(sentence) > _LONGEST_SENTENCE:
        head = sentence.encode(errors="replace")[:_LONGEST_SENTENCE].decode(errors="ignore")
        ends = (max(map(head.rfind, marks)) + 1 for marks in ((", ", "; ", "，", "、", "；"), " "))
        end = next((end for end in ends if end > len(head) // 2), len(head))
        yield sentence[:end]
        sentence = sentence[end:]
    yield sentence


def weighed(found: Sequence[Sentence], merits: Sequence[float], weight: float, half: int) -> list[Piece]:
    """The best sentence weighs `weight`. The others weigh less the more is said before them: half at `half` bytes."""
    weights, said = [0.0] * len(found), 0
    seen: set[str] = set()
    for at in sorted(range(len(found)), key=lambda at: -merits[at]):
        if found[at].text not in seen:
            weights[at] = weight / (1 + said / half) * (0.5 if found[at].pasted and said else 1)
            said += bulk(found[at].text)
            seen.add(found[at].text)
    return [Piece(_closed(sentence, at == len(found) - 1), weights[at]) for at, sentence in enumerate(found)]


def _closed(sentence: Sentence, last: bool) -> str:
    """Lines are run together, so one that ends without punctuation needs something to part it from the next."""
    if last or not sentence.ends_line or sentence.text[-1] in ".:;,!?…。：；，、！？؟।":
        return sentence.text
    return sentence.text + (":" if sentence.heading else ";")
