"""What a real agent sent is compared here with the context that we promised."""

import json
import re

from inspector import tools
from inspector.model.session import Author
from tests.support.opening import sent, shown
from tests.support.real_agents.resuming import PROBE

ROLES = {"system": "user", "summary": "user", "snip_marker": "user", "thinking": "assistant"}
# Each pattern matches the texts that the agent adds to every request.
INJECTED = {
    "Gemini CLI": "<session_context>.*?</session_context>",
    "Qwen Code": "<system-reminder>.*?</system-reminder>",
    "Copilot CLI": r"<(current_datetime|mode_changed_notice)>[^<]*</\1>",
}


def assert_holds(request, context):
    """Assert that a request in any API has the context's texts in their order, and no text that is no longer sent."""
    said, at = _squeezed("".join(text for _, text in request.turns)), 0
    for kind, text in sent(context):
        if kind == "system" and request.api == "anthropic":
            # Claude Code decides anew where its reminders go, and whether they need their tags.
            assert _squeezed(re.sub("</?system-reminder>", "", text)) in said
        elif kind not in ("thinking", "tool_call"):
            at = said.find(_squeezed(text), at)
            assert at >= 0, f"not sent in its place: {text[:200]}"
    messages, kept = json.dumps(request.messages), json.dumps([text for _, text in sent(context)])
    gone = [text for state, text in shown(context) if state != "live" and len(text) > 60]
    starts = [json.dumps(text.removeprefix('{"text":').lstrip(' "')[:40])[1:-1] for text in gone]
    assert [start for start in starts if start in messages and start not in kept] == []


def _squeezed(text):
    return "".join(text.split())


def history(name, request):
    """Return what the named agent sent before the probe, in the form that `promised` returns."""
    pieces = [piece for message in request.messages for piece in pieces_of(message)]
    assert pieces[-1][1].endswith(PROBE)
    return joined(name, [*pieces[:-1], ("user", pieces[-1][1].removesuffix(PROBE))])


def joined(name, pieces):
    """Join neighbouring texts of one role, as agents do in differing ways. Tool calls and results stay exact."""
    result = []
    for kind, text in pieces:
        role = ROLES.get(kind, kind)
        if role.startswith("tool"):
            result.append((role, text))
        elif text := _squeezed(re.sub(INJECTED.get(name, "(?!)"), "", text, flags=re.DOTALL)):
            result.append((role, result.pop()[1] + text if result and result[-1][0] == role else text))
    return result


def pieces_of(message):
    """Yield the pieces of a message of Chat Completions or of Gemini's API, as (kind, text)."""
    role = {"model": "assistant", "tool": "tool_result"}.get(message["role"], message["role"])
    if role == "system":
        return
    if message.get("reasoning_content"):
        yield "thinking", message["reasoning_content"]
    content = message.get("parts") or message.get("content") or []
    for part in [{"text": content}] if isinstance(content, str) else content:
        if "functionCall" in part:
            yield "tool_call", tools.arguments_text(part["functionCall"]["args"])
        elif "functionResponse" in part:
            yield "tool_result", *part["functionResponse"]["response"].values()
        elif part.get("text"):
            yield "thinking" if part.get("thought") else role, part["text"]
    for call in message.get("tool_calls") or ():
        yield "tool_call", tools.arguments_text(json.loads(call["function"]["arguments"]))


def promised(name, context):
    """Return the history that the named agent has to send for this context, as (role, text)."""
    summary_role = "assistant" if name == "OpenCode 1" else "user"
    own = {cut.divider for cut in context.cuts.values() if cut.author is Author.AGENT}
    pieces = zip(context.sent.tolist(), sent(context), strict=True)
    return joined(name, [(summary_role if row in own else kind, text) for row, (kind, text) in pieces])
