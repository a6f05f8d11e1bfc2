"""This module finds a person's words in a tool result: an answer, a reason for refusing, or a message in mid-turn.

Agents copy each other's wording, and a log of API traffic can come from any of them, so every format shares these
rules. Each wording is matched only where an agent puts it, so that a file which quotes one is not taken for a person.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from inspector import tools

_ASKS = re.compile(
    r"(?:^|[^a-z])(?:ask_?user|(?:request|get)_?user_?input$)|^(?:ask_?(?:followup_?)?)?question(?:naire)?$",
    re.IGNORECASE,
)
_PROPOSES_PLAN = re.compile(r"exit_?plan|plan_?exit", re.IGNORECASE)

_REFUSED = r"(?:blocked|denied|rejected|declined|refused|vetoed|disallowed|not (?:approved|allowed|confirmed))"
_REFUSED_BY_USER = rf"(?i:[\w \[\]-]{{0,40}}{_REFUSED} by (?:the )?user)"
_USER_REFUSED = rf"(?:\[[\w -]{{1,30}}\] )?(?:The u|U)ser (?:has )?{_REFUSED}"
_BEFORE_A_REASON = (
    r"(?:.{0,300}?\b(?i:reason|feedback|guidance|comment|instructions?|note|said|says|saying):|:| [-—–] )"
)
_EXIT_STATUS = r"exited with code \d+\s*\Z"
"""An output that ends in this way is from a program that ran, whatever the program printed."""
_REFUSALS = [
    re.compile(wording, re.DOTALL)
    for wording in (
        r"The user doesn't want to (?:[^\n]*?the user said:\s(?P<words>.*?)"
        r"(?:\n\nNote: The user's next message.*)?\Z)?",
        r"Permission for this tool use was denied[.:](?:[^\n]*?The user said:\s(?P<words>.*))?",
        r"(?:Error: )?The user rejected (?:permission to use )?this (?:[^\n]*?feedback: (?P<words>.*))?",
        r"The user rejected fetching \S+: (?P<words>.*)",
        r"Plan (?:rejected|not approved)\. User feedback:\s(?P<words>.*?)"
        r"(?:\n\n(?:The plan is stored at: |Please update the plan based on ).*)?\Z",
        r"Permission (?:to|for) [^\n]{1,200} denied(?P<words>)",
        r"Edit denied: [^\n]*(?:\nUser guidance: (?P<words>.*))?",
        r"(?:The user denied|User denied|This tool call was rejected by the user)"
        r".{0,300}?<feedback>(?P<words>.*)</feedback>",
        # An extension chooses its own wording, so any opening counts that says that the user refused.
        rf"(?:[\w ]{{0,30}}aborted by (?:the )?user|(?!.*{_EXIT_STATUS})(?:{_REFUSED_BY_USER}|{_USER_REFUSED}))"
        rf"(?![\w-])(?:{_BEFORE_A_REASON}\s*(?P<words>\S.*))?",
    )
]
_HOW_TO_CLARIFY = re.compile(r"(?<=^The user wants to clarify these questions\.).*?(?=Questions asked:)", re.DOTALL)
_EDITED_PLAN = re.compile(r"^## Approved Plan \(edited by user\):\n(.*)", re.DOTALL | re.MULTILINE)

_MID_TURN = re.compile(
    r"<system-reminder[^<>]{0,80}>\s*The user sent (?:a new message while you were working|the following message):\n"
    r"((?:(?!</?system-reminder).)*?)"
    r"(?:\n\n(?:IMPORTANT: After completing|Please address this message|This is how)[^\n]*)?"
    r"\s?</system-reminder>(?=\s*(?:<system-reminder|\Z))"
    r"|^\[User message received during tool execution\]: ((?:(?!\n\[User message received).)*)"
    r"|^The user provided the following feedback:\n<feedback>((?:(?!</?feedback>).)*)</feedback>\s*\Z"
    r"|\AUser steering update:\n<user_input>(.*)</user_input>[^<]*\Z",
    re.DOTALL | re.MULTILINE,
)
_SIGNS_OF_MID_TURN = ("The user sent ", "[User message received", "following feedback:")

_NO_ANSWER = re.compile(
    r"(?:The u|U)ser (?:declined|dismissed|cancell?ed|skipped|did not|is not available|accepted but)"
    r"|No response after|Cannot ask|Error: |aborted|request_user_input "
    r"|\[(?:Operation Cancelled|Tool execution|Cleared|Old tool result)"
    r"|User has provided the following answers:\s+No valid"
)
_PAIRS = re.compile(
    r"(?:User has answered your questions|Your questions have been answered|The user answered): (.*?)"
    r"(?:\.? (?:You can now continue with|Read the answers carefully) [^\n]*)?\Z",
    re.DOTALL,
)
_QUESTION_OF_PAIR = re.compile(r'(?:^|(?<=\S), )"((?:(?!", ").){1,2000}?)"=(?=["(])', re.DOTALL)
_QUOTED_ANSWER = re.compile(r'^"(.*?)"(?=\Z| (?:user )?notes: | selected preview:)', re.DOTALL)
_ANSWER_FRAME = re.compile(
    r"^(?:(?:The u|U)ser (?:selected|responded|wrote):|User has provided the following answers:|<answer>)|</answer>\Z"
)


@lru_cache(maxsize=1024)
def may_hold_words(tool: str, failed: bool) -> bool:
    """Return whether a tool result could hold a person's answer or refusal, so that other results need not be read."""
    return failed or bool(_ASKS.search(tool) or _PROPOSES_PLAN.search(tool))


def users_words(tool: str, arguments: str, output: str) -> str:
    """Return what a person said in a tool's output, with the question before each answer, or else an empty string."""
    later = typed_in_mid_turn(output)
    output = _MID_TURN.sub("", output).strip() if later else output
    if refusal := _refusal(output):
        first = _HOW_TO_CLARIFY.sub(" ", refusal["words"] or "")
    elif _ASKS.search(tool):
        first = "\n".join(_answers(tools.arguments(arguments), output.strip()))
    elif _PROPOSES_PLAN.search(tool) and (edited := _EDITED_PLAN.search(output)):
        first = f"(Approving the plan, with edits) {edited[1]}"
    else:
        first = ""
    return "\n\n".join(dict.fromkeys(filter(None, (first.strip(), later))))


def is_refusal(output: str) -> bool:
    """Return whether a tool's output says that the user or a permission rule refused the call."""
    return _refusal(output) is not None


def typed_in_mid_turn(output: str) -> str:
    """Return what a person typed while a tool ran, where the agent has added that to the end of the tool's output."""
    if not any(sign in output for sign in _SIGNS_OF_MID_TURN):
        return ""
    return "\n\n".join(filter(None, map(_framed_words, _MID_TURN.finditer(output))))


def without_mid_turn_frame(text: str) -> str:
    """Return a message that was typed while the agent worked, without the wording that the agent puts around it."""
    return _MID_TURN.sub(_framed_words, text).strip()


def _framed_words(frame: re.Match[str]) -> str:
    return "".join(frame.groups("")).strip()


def _refusal(output: str) -> re.Match[str] | None:
    if output.startswith('{"error":') and isinstance(error := tools.arguments(output).get("error"), str):
        output = error
    return next(filter(None, (wording.match(output) for wording in _REFUSALS)), None)


def _answers(given: dict[str, Any], output: str) -> Iterator[str]:
    """Yield a line for each answer in the output of a tool that asks the user. `given` holds the call's arguments."""
    listed = given["questions"] if isinstance(given.get("questions"), list) else [given]
    asked = [question for question in listed if isinstance(question, dict)]
    texts = [str(each.get("question") or each.get("prompt") or each.get("message") or "").strip() for each in asked]
    if pairs := _PAIRS.match(output):
        yield from _quoted_pairs(pairs[1])
    elif isinstance(answers := tools.arguments(output).get("answers"), dict):
        questions = {str(each.get("id", at)): texts[at] for at, each in enumerate(asked)}
        for key, answer in answers.items():
            yield from _answer(questions.get(key, ""), _chosen(answer))
    # One agent's tool only repeats its question, and the answer is the next request.
    elif output not in texts and not _NO_ANSWER.match(output):
        yield from _answer(" ".join(filter(None, texts)), _ANSWER_FRAME.sub("", output))


def _quoted_pairs(text: str) -> Iterator[str]:
    """Yield a line for each answer in `"question"="answer", "question"="answer"`, where quotes are not escaped."""
    before, *parts = _QUESTION_OF_PAIR.split(text)
    yield from _answer("", before)
    for question, answer in zip(parts[::2], parts[1::2], strict=True):
        if answer not in ('"Unanswered"', "(no option selected)"):
            yield from _answer(question, _QUOTED_ANSWER.sub(r"\1", answer))


def _chosen(answer: Any) -> str:
    """Return as text an answer that is given in JSON: a string, a list of choices, or an object that holds the list."""
    choices = answer.get("answers") if isinstance(answer, dict) else answer
    listed = choices if isinstance(choices, list) else [choices]
    return "; ".join(str(choice).removeprefix("user_note: ") for choice in listed if choice is not None)


def _answer(question: str, answer: str) -> Iterator[str]:
    if answer := answer.strip():
        yield f"(Asked: {question}) {answer}" if question else answer
