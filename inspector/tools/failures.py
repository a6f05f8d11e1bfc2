"""Tell a tool that failed from one that printed source code about errors."""

import re

from inspector.tools.output import bad_status

# How programs report a failure: from the start of a line, where quoted code has a number, a sign or an indent.
_REPORT = re.compile(
    r"^(?:"
    r"(?:[a-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?: \S"
    r"|(?:error|fatal|fatal error|panic|ERROR|FATAL)(?:\[\w+\])?: \S"
    r"|(?:--- | )?FAIL(?:ED)?[ :\t]|npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|thread '.{1,200}' panicked"
    r"|\S{1,300}[:(]\d+(?:[:,]\d+)?\)?(?::| -) (?:fatal )?error\b"
    r"|(?:[A-Za-z]:)?[\w./\\-]{1,100}: (?:.{1,200}: )?(?:command not found|Permission denied|No such file or directory)"
    r"|[= ]{0,80}(?:Tests?:? +|Test Files +)?(?:\d+ passed, )?[1-9]\d* (?:failed|failing)\b"
    r").*",
    re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def failure_line(text: str, flagged: bool, quotes: bool) -> str:
    """The line of an output that says that it failed, or nothing.

    `flagged` is the agent's own verdict; `quotes` says that the tool's job is to show other text.
    """
    status = bad_status(text)
    report = _REPORT.search(_COLOUR.sub("", text)) if flagged or status or not quotes else None
    if found := report or status:
        return found[0].strip()
    return (text.strip().partition("\n")[0] or "failed") if flagged else ""
