"""How a command went, as far as its output tells."""

import re

from inspector import tools
from inspector.summaries.sentences import clipped

_WRAPPING = re.compile(
    r"(?:Exit code|Command:|Chunk ID|Wall time|Process (?:exited|running)|Original token|Output:|Script (?:compl|runn)"
    r"|Total output lines|Command exited|Shell cwd|hint:|\(\w+ completed with no output|\(no output)"
)
_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot|undefined|错误|失败|エラー|失敗", re.I
)
_VERDICT = re.compile(
    r"^\[\S+ (?:\(\S+\) )?[0-9a-f]{7,}\] |\b\d+ (?:passed|failed|issues)|^(?:--- )?FAIL\b|^https?://\S+$"
)
_IN_JSON = re.compile(r'"output": ?"(?:[^"\\]|\\.)*"')
_BEGINS_AS_JSON = re.compile(rf"(?:{_WRAPPING.pattern}.*\n|\n){{0,10}}[\[{{]")
_TAG = re.compile(r"</?tool_use_error>|\x1b\[[\d;]*m")
_MOST_READ = 4000


def is_output(text: str) -> bool:
    """It comes from a running program, whichever tool fetched it."""
    return _WRAPPING.match(text) is not None


def unwrapped(output: str) -> str:
    """What the program printed, where a tool hands that over inside JSON."""
    fields = _IN_JSON.findall(output) if _BEGINS_AS_JSON.match(output) else ()
    return "\n".join(tools.arguments(f"{{{field}}}").get("output", "") for field in fields) if fields else output


def gist(output: str, failed: bool) -> str:
    """The line of an output that best says how it went."""
    if len(output) > 2 * _MOST_READ:
        output = f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"
    output = unwrapped(output)
    lines = [line.strip() for line in re.sub(r"(?<!Output):\n", ": ", _TAG.sub("", output)).splitlines()]
    lines = [line for line in lines if re.search(r"\w", line) and not _WRAPPING.match(line)]
    troubles = [line for line in lines if _TROUBLE.search(line)] if failed else []
    verdicts = [line for line in lines if _VERDICT.search(line)]
    # A traceback names its cause last; compilers and test runners name the first cause first.
    telling = (troubles[-1:] if "Traceback (most" in output else troubles[:1]) or verdicts[-1:] or lines[-1:]
    return clipped(telling[0].strip("= "), 200 if failed else 120) if telling else ""
