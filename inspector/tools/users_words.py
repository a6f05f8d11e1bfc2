"""What a person said inside a tool's result: an answer to the agent's question, or the reason for refusing a call."""

import re

_ASKS_THE_USER = re.compile(r"ask_?user|user_?input|^question$", re.IGNORECASE)
_REFUSED = re.compile(r"The user doesn't want to (?:.*?the user said:\s((?s:.*)))?")
_ANSWER_FRAME = re.compile(
    r"^(?:User has answered your questions|Your questions have been answered): |\. You can now continue with .*$"
)


def asks_the_user(tool: str) -> bool:
    return _ASKS_THE_USER.search(tool) is not None


def is_refusal(output: str) -> bool:
    """Whether the output says that the person refused the call, with a reason or without."""
    return _REFUSED.match(output) is not None


def users_words(tool: str, arguments: str, output: str) -> str:
    """What a person said in the output of a call, each answer with its question. Empty if nobody spoke."""
    if refused := _REFUSED.match(output):
        return (refused[1] or "").strip()
    return _ANSWER_FRAME.sub("", output).strip() if asks_the_user(tool) else ""
