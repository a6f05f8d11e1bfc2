"""This module tells the output of a tool that failed from output that only quotes source code about errors."""

import re

from inspector.tools.output import bad_status

# Programs report a failure from the very start of a line. Quoted code has a line number, a sign or an indent there.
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
    """Return the line of a tool's output that says that the tool failed, or an empty string if there is none.

    `flagged` is True if the agent recorded the call as failed. `quotes` is True if the tool's job is to show other
    text, such as a file, so that an error message in its output proves nothing by itself.
    """
    status = bad_status(text)
    report = _REPORT.search(_COLOUR.sub("", text)) if flagged or status or not quotes else None
    if found := report or status:
        return found[0].strip()
    return (text.strip().partition("\n")[0] or "failed") if flagged else ""
