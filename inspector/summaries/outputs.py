"""How a command went, as far as its output tells."""

import re

from inspector.summaries.sentences import clipped
from inspector.tools.output import from_json_fields, starts_with_wrapper

_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot|undefined|错误|失败|エラー|失敗", re.I
)
_VERDICT = re.compile(
    r"^\[\S+ (?:\(\S+\) )?[0-9a-f]{7,}\] |\b\d+ (?:passed|failed|issues)|^(?:--- )?FAIL\b|^https?://\S+$"
)
_TAG = re.compile(r"</?tool_use_error>|\x1b\[[\d;]*m")
_MOST_READ = 4000


def gist(output: str, failed: bool) -> str:
    """The line of an output that best says how it went."""
    if len(output) > 2 * _MOST_READ:
        output = f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"
    output = from_json_fields(output)
    lines = [line.strip() for line in re.sub(r"(?<!Output):\n", ": ", _TAG.sub("", output)).splitlines()]
    lines = [line for line in lines if re.search(r"\w", line) and not starts_with_wrapper(line)]
    troubles = [line for line in lines if _TROUBLE.search(line)] if failed else []
    verdicts = [line for line in lines if _VERDICT.search(line)]
    # A traceback names its cause last; compilers and test runners name the first cause first.
    telling = (troubles[-1:] if "Traceback (most" in output else troubles[:1]) or verdicts[-1:] or lines[-1:]
    return clipped(telling[0].strip("= "), 200 if failed else 120) if telling else ""
