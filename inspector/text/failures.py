"""Failed requests as people read them."""

import json
import re

from inspector.model.session import Session
from inspector.text.wording import one_line

_MESSAGE = re.compile(r'"message":\s*("(?:[^"\\]|\\.)*")')


def providers_words(error: str) -> str:
    """The error on one line. Agents often pass on the provider's whole JSON, of which only the message is prose."""
    start, messages = error.find("{"), _MESSAGE.findall(error)
    try:
        return one_line(f"{error[:start]} {json.loads(messages[0])}" if start >= 0 and messages else error, 400)
    except ValueError:
        return one_line(error, 400)


def failed_requests(session: Session) -> str:
    """A sentence if the session's last requests failed, or nothing."""
    if not session.failures:
        return ""
    count, words = len(session.failures), providers_words(session.failures[-1].message)
    return f"The last request failed: “{words}”" if count == 1 else f"The last {count:,} requests failed: “{words}”"
