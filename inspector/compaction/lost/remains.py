"""This module checks whether the context that remains after a compaction still holds a given text or file."""

import re
from functools import cached_property

from inspector.context.view import Context
from inspector.model.message import Kind

_WORD = re.compile(r"\w+")
_TALK = (Kind.USER, Kind.ASSISTANT, Kind.SUMMARY, Kind.SNIP_MARKER)


def bare_words(text: str) -> str:
    """Return only the words of a text, in lower case, so that a quote matches despite other punctuation or layout."""
    return f" {' '.join(_WORD.findall(text.lower()))} "


class Remains:
    """`Remains` searches the rows that the model is still sent, to tell whether some words or a file were lost."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def says(self, text: str) -> bool:
        """Return whether a summary or a message that is still sent holds this text word for word."""
        return bare_words(text) in self._talk

    def shows(self, path: str) -> bool:
        """Return whether a tool call or injected context that is still sent names this file."""
        return path in self._work or path.replace("/", "\\\\") in self._work

    @cached_property
    def _talk(self) -> str:
        context = self.context
        texts = []
        for row in context.sent.tolist():
            if context.kinds.item(row) in _TALK:
                texts.append(context.content(row).text)
            elif context.message(row).holds_users_words and row not in context.stubs:
                texts.append(context.session.typed(row))
        return "\n".join(map(bare_words, texts))

    @cached_property
    def _work(self) -> str:
        context = self.context
        rows = (row for row in context.sent.tolist() if context.kinds.item(row) in (Kind.TOOL_CALL, Kind.SYSTEM))
        return "\n".join(context.content(row).text for row in rows if not context.message(row).standing)
