"""This module formats the text of a built-in summary, and parses that text when a later summary takes it in."""

import re
from collections.abc import Iterable, Iterator, Sequence

from inspector.summaries.dialogue import Remark, RemarkRole
from inspector.summaries.tool_activity import ToolActivity, Topic
from inspector.text import for_models
from inspector.text.wording import plural

STATE = "[Where things stood at the end]"
LEFT_OUT = "[Answer left out]"
LABELS = {
    RemarkRole.REQUEST: "[User]",
    RemarkRole.ANSWER: "[Agent]",
    RemarkRole.FINDING: "[Agent, while working]",
    RemarkRole.ASIDE: "[Agent, while working]",
    RemarkRole.REPORT: "[A subagent's report]",
    RemarkRole.BRIEF: "[What the agent read for this request]",
    RemarkRole.SUMMARY: "[Earlier summary]",
    RemarkRole.EDIT: "[One of the last edits]",
}
_ROLES = {label: role for role, label in LABELS.items()}
_LABEL = re.compile(f"^({'|'.join(map(re.escape, [*_ROLES, STATE]))})$", re.MULTILINE)
_UNCOUNTED = (Topic.COMMANDS, Topic.JOBS, Topic.DETOURS, Topic.NAMES)
_ARROW = " → "
_MORE = re.compile(r"- and [\d,]+ more")
# What agents put around a summary says nothing about the work.
_FRAME = re.compile(
    r"^Analysis:$(?s:.*?)^Summary:$|<analysis>(?s:.*?)</analysis>|</?summary>|^(?:\[Summary of |Summary:$"
    r"|This session is being continued|Please continue the conversation|Continue the conversation from"
    r"|If you need specific details|Another language model|The conversation history before).*",
    re.MULTILINE,
)


def header(rows: Sequence[int]) -> str:
    return for_models.SUMMARY_HEADER.format(messages=plural(len(rows), "earlier message"))


def quoted(role: RemarkRole, text: str) -> str:
    """Return a quoted passage under its label, such as `[User]`.

    A line of the passage that looks like a label is indented, so that no text can pose as the user's.
    """
    return LABELS[role] + "\n" + _LABEL.sub(r" \1", text)


def listed(topic: Topic, items: Iterable[tuple[str, str]], left_out: int) -> str:
    """Return a topic's heading with its items as a bulleted list, and for most topics a count of the items left out."""
    lines = [f"- {subject}{_ARROW}{remark}" if remark else f"- {subject}" for subject, remark in items]
    return "\n".join(
        [
            topic,
            *lines,
            *([f"- and {left_out:,} more"] if left_out and topic not in _UNCOUNTED else []),
        ]
    )


def read_back(summary: str, work: ToolActivity) -> Iterator[Remark]:
    """Parse an earlier summary, and yield the remarks that a new summary may quote from it.

    A built-in summary gives back its separate remarks, and its lists are added to `work`, so that summaries never nest.
    Any other summary is one remark.
    """
    opening, *parts = _LABEL.split(summary)
    yield Remark(RemarkRole.SUMMARY, _FRAME.sub("", opening).strip("\n"))
    for label, text in zip(parts[::2], parts[1::2], strict=True):
        if label == STATE:
            yield Remark(RemarkRole.SUMMARY, "\n".join(_take_lists(text, work)).strip())
        else:
            yield Remark(_ROLES[label], text.strip())


def _take_lists(text: str, work: ToolActivity) -> Iterator[str]:
    """Add the list items of an earlier summary to `work`, and yield its other lines, which the user added."""
    topic = None
    for line in text.splitlines():
        if line in work.items:
            topic = Topic(line)
        elif not topic or not line.startswith("- "):
            topic = None
            yield line
        elif not _MORE.fullmatch(line):
            subject, _, remark = line[2:].partition(_ARROW)
            work.note(topic, subject, remark)
