"""Scripted models decide what the stand-in answers. Any function from a `Request` to a `Reply` is a model too."""

import re
from collections.abc import Iterable

from tests.support.real_agents.exchange import Model, Refusal, Reply, Request, ToolCall

THINKING = "Thinking it over."
ANSWER = "All done."
SUMMARY = "STAND-IN-SUMMARY of the work so far."
_SMALL_CONTEXT = 5000


def summary_for(request: Request) -> Reply:
    """Return a summary in the form that the agent's prompt asks for."""
    text = f"## Objective\n{SUMMARY}" if "## Objective" in request.prompt else SUMMARY
    return Reply(f"<summary>{text}</summary>" if "<summary>" in request.prompt else text)


def final_answer(request: Request) -> Reply:
    """Return the reply that ends a turn. Outside a terminal, Cline goes on until a tool of its own is called."""
    ending = ToolCall("submit_and_exit", {"summary": f"{ANSWER} Nothing is left to do.", "verified": True})
    return Reply(ANSWER, (ending,) if ending.name in request.tools else (), THINKING)


def obedient(request: Request) -> Reply:
    """Run each `RUN[command]` of the prompt in the shell, one in each reply, and then say `ANSWER`."""
    if request.asks_for_summary:
        return summary_for(request)
    roles = [role for role, _ in reversed(request.turns)]
    done = roles[: roles.index("user")].count("tool") if "user" in roles else 0
    if commands := re.findall(r"RUN\[(.*?)\]", request.prompt)[done:]:
        return Reply(calls=(request.shell_call(commands[0]),), thinking=THINKING)
    return final_answer(request)


def scripted(steps: Iterable[str | ToolCall | Reply | Refusal]) -> Model:
    """Return a model that takes one step in each reply, and says `ANSWER` when none is left.

    A step that is a string is a shell command. The model keeps its own place, so a cut history does not make it repeat
    itself. A request for a summary, or one that offers no tools (such as for a title), uses up no step.
    """
    remaining = iter(steps)

    def model(request: Request) -> Reply | Refusal:
        if request.asks_for_summary:
            return summary_for(request)
        step = next(remaining, final_answer(request)) if request.tools else Reply(ANSWER)
        step = request.shell_call(step) if isinstance(step, str) else step
        return Reply(calls=(step,), thinking=THINKING) if isinstance(step, ToolCall) else step

    return model


def refusing(refusal: Refusal) -> Model:
    return lambda _: refusal


class Ramp:
    """A `Ramp` is a model that reports each of `sizes` in turn, to find the size at which an agent compacts."""

    def __init__(self, sizes: Iterable[int]) -> None:
        self._sizes = iter(sizes)
        self._reported: list[int] = []
        self.before_summary: list[int] | None = None
        """The sizes that had been reported when the agent first asked for a summary."""

    def __call__(self, request: Request) -> Reply:
        if request.asks_for_summary:
            self.before_summary, self._sizes = self._reported, iter(())
            return summary_for(request)._replace(input_tokens=_SMALL_CONTEXT)
        if (size := next(self._sizes, None)) is None:
            return Reply(ANSWER, input_tokens=_SMALL_CONTEXT)
        self._reported.append(size)
        return Reply(calls=(request.shell_call(f"echo {size}"),), thinking=THINKING, input_tokens=size)
