"""Fold an earlier summary into a new one. Ours is read back section by section; any other is quoted."""

import re
from collections.abc import Iterator

from inspector.summaries.dialogue import Remark, Speaker
from inspector.summaries.notes import Note, Section
from inspector.summaries.sentences import CONSTRAINT, DECISION, clipped, sentences, weighed
from inspector.summaries.tool_activity import Run, Work

_SECTIONS = {f"## {section}": section for section in Section}
_CHANGED = re.compile(r"(.+?)(?: \(defines (.+)\))?")
_RUN = re.compile(r"(`.+?`) (failed at first|failed|ran)\b.*")
_NAMES = re.compile(r"\w+(?:, \w+)*", re.ASCII)
_TASK = re.compile(r"(?:#(\w+) )?.*")
# What agents put around a summary says nothing about the work.
_FRAME = re.compile(
    r"\[Summary of |This session is being continued|Please continue the conversation|Continue the conversation from"
    r"|If you need specific details|Another language model|The conversation history before|</?summary>|Summary:$"
)
_ANALYSIS = re.compile(r"^Analysis:$.*?^(?=Summary:$)|<analysis>.*?</analysis>", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"#{1,6} +(.{1,80})|(?:\d+\. )?\**([^\s*-][^:：]{2,60})[:：]\**|\*\*([^*]{2,60})\*\*")
_VITAL = re.compile(
    r"request|intent|goal|constraint|user|decision|pending|next|目标|要求|需求|约束|决定|待办|目的|要件|制約", re.I
)


def fold(summary: str, remarks: list[Remark], work: Work) -> list[Note]:
    """Add what it says to `remarks` and `work`, as if it had just happened; the rest comes back as notes."""
    section, rest = Section.EARLIER, []
    for line in _ANALYSIS.sub("", summary).splitlines():
        if line.strip() in _SECTIONS:
            section = _SECTIONS[line.strip()]
        elif not _FRAME.match(line) and not (line.startswith("- ") and _taken(section, line[2:], remarks, work)):
            rest.append(line)
    return list(_quoted(rest))


def _taken(section: Section, item: str, remarks: list[Remark], work: Work) -> bool:
    if section is Section.TALK:
        speaker = Speaker.AGENT if item.startswith(Speaker.AGENT) else Speaker.USER
        if not item.startswith(speaker):
            return False
        remarks.append(Remark(speaker, item.removeprefix(speaker), final=True))
    elif section is Section.CHANGED and (changed := _CHANGED.fullmatch(item)):
        work.note_changed(changed[1], changed[2].split(", ") if changed[2] else ())
    elif section is Section.READ:
        work.note_read([item])
    elif section is Section.COMMANDS and (run := _RUN.fullmatch(item)):
        work.note_run(run[1], Run(item, failed=run[2] == "failed"))
    elif section is Section.REPORTS and ": " in item:
        lead, _, text = item.partition(": ")
        work.reports.append((f"{lead}: ", text))
    elif section is Section.OPEN and (task := _TASK.fullmatch(item)):
        work.tasks[task[1] or item] = (item, "pending")
    else:
        # Names are gathered afresh.
        return section is Section.NAMES and _NAMES.fullmatch(item) is not None
    return True


def _quoted(lines: list[str]) -> Iterator[Note]:
    for heading, text in _passages(lines):
        found = sentences(text)
        merits = [
            1 / (1 + at / 4)
            + bool(CONSTRAINT.search(one.text))
            + 0.4 * bool(DECISION.search(one.text))
            - 2 * one.pasted
            for at, one in enumerate(found)
        ]
        vital = not heading or _VITAL.search(heading)
        pieces = weighed(found, merits, 9 if vital else 6.5, half=900 if vital else 500)
        yield Note(Section.EARLIER, f"{clipped(heading)}: " if heading else "", pieces)


def _passages(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The text under each heading. Above the first, each item of a list stands alone."""
    heading, fenced = "", False
    body: list[str] = []
    for line in lines:
        fenced ^= line.lstrip().startswith("```")
        match = None if fenced else _HEADING.fullmatch(line.rstrip())
        if match and not body and heading:
            heading = f"{heading}, {match[1] or match[2] or match[3]}"
        elif match or (line.startswith("- ") and not heading and not fenced):
            yield heading, "\n".join(body)
            heading, body = (match[1] or match[2] or match[3], []) if match else ("", [line])
        elif line.strip():
            body.append(line)
    yield (heading, "\n".join(body)) if body else ("", heading)
