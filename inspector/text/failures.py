"""Describe a session's failed requests to the user."""

import json
import re

from inspector.model.session import Session
from inspector.text.wording import one_line

_MESSAGE = re.compile(r'"message":\s*("(?:[^"\\]|\\.)*")')


def providers_words(error: str) -> str:
    """Return a provider's error as one readable line. If the error holds JSON, only the JSON's message is kept."""
    start, messages = error.find("{"), _MESSAGE.findall(error)
    try:
        return one_line(f"{error[:start]} {json.loads(messages[0])}" if start >= 0 and messages else error, 400)
    except ValueError:
        return one_line(error, 400)


def failed_requests(session: Session) -> str:
    """Return a sentence that quotes the error if the session's last requests failed, and otherwise ""."""
    if not session.failures:
        return ""
    count, words = len(session.failures), providers_words(session.failures[-1].message)
    return f"The last request failed: “{words}”" if count == 1 else f"The last {count:,} requests failed: “{words}”"
