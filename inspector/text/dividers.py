"""This module words a summary or a snip marker as a user message that is recognised again by its first line.

API messages need that, because neither API takes a key of ours.
"""

import re

from inspector.model.message import Kind

_HEADINGS = {Kind.SUMMARY: "[Summary of earlier messages]\n\n", Kind.SNIP_MARKER: "[Messages removed]\n\n"}
_PLAIN_MARKER = re.compile(r"\[([\d,]{1,12}) messages? removed here to free context\.\]")


def divider_text(kind: Kind, text: str) -> str:
    """Return a row's text with the heading that marks it as a divider, if it is one and needs a heading."""
    return text if kind is Kind.SNIP_MARKER and _PLAIN_MARKER.fullmatch(text) else _HEADINGS.get(kind, "") + text


def divider_in(text: str) -> tuple[Kind, str] | None:
    """Return the kind and the bare text of a divider that `divider_text` worded, or None for any other text."""
    if _PLAIN_MARKER.fullmatch(text):
        return Kind.SNIP_MARKER, text
    return next(((kind, text.removeprefix(top)) for kind, top in _HEADINGS.items() if text.startswith(top)), None)


def removed_count(text: str) -> int:
    """Return the number of messages that a plain snip marker says were removed, or 0 for any other text."""
    match = _PLAIN_MARKER.fullmatch(text)
    return int(match[1].replace(",", "") or 0) if match else 0
