"""This module converts a context to neutral messages from which a different agent can continue the session."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from itertools import count, groupby

from msgspec import structs

from inspector.conversation.losses import Losses
from inspector.conversation.requests import WRAPPED, with_acceptable_images
from inspector.conversation.turns import NeutralMessage, regrouped
from inspector.model.draft import Draft
from inspector.model.errors import Progress
from inspector.model.message import Content, Kind
from inspector.text.for_models import EMPTY_RESULT, HANDOVER, HANDOVER_MARK, INJECTED


def handed_over(draft: Draft, summaries: Mapping[int, str], losses: Losses, progress: Progress) -> list[NeutralMessage]:
    """Return the messages to give to another agent: a `system` note about the handover, then the conversation.

    `summaries` gives our own text, by row, for each summary that cannot be read.
    """
    messages, agent = list(draft.messages), draft.session.agent
    rows = _carried_rows(draft, losses)
    for row in rows:
        if messages[row].kind is Kind.SYSTEM:
            messages[row] = structs.replace(messages[row], kind=Kind.USER)
        elif messages[row].kind is Kind.SUMMARY and (messages[row].hidden or not draft.content(row).text.strip()):
            _note_unreadable(bool(messages[row].hidden), row in summaries, losses)
            messages[row] = structs.replace(messages[row], hidden=0)

    def read(row: int) -> Content:
        content, message = Content(summaries[row]) if row in summaries else draft.content(row), draft.messages[row]
        if message.kind is Kind.SYSTEM and content.text.strip():
            return content._replace(text=INJECTED.format(agent=agent, text=content.text))
        return content._replace(text=draft.session.as_typed(content.text)) if message.command else content

    turns = with_acceptable_images(regrouped(messages, rows, read, losses, progress), losses)
    turns = _with_fresh_calls(_with_replies_joined(turns))
    losses.add("tool call", WRAPPED, sum(use.parsed is None for turn in turns for use in turn.uses))
    return [NeutralMessage("system", [Content(HANDOVER.format(agent=agent))]), *turns] if turns else []


def _note_unreadable(is_encrypted: bool, is_replaced: bool, losses: Losses) -> None:
    kind, why = (
        ("encrypted", "only the provider can read it") if is_encrypted else ("missing", "the file lacks its text")
    )
    fate = "replaced by our own summary of the earlier messages" if is_replaced else "left out"
    losses.add(f"{kind} summary", f"{fate}, as {why}", several=f"{kind} summaries")


def _carried_rows(draft: Draft, losses: Losses) -> list[int]:
    """Return the rows to hand over: those that are sent, less thinking and injected context that nothing needs."""
    messages, carried = draft.messages, []
    thinking = sum(messages[row].kind is Kind.THINKING for row in draft.sent)
    losses.add("thinking block", "left out, as only the model that wrote it can use it", thinking)
    rows = [row for row in draft.sent if messages[row].kind is not Kind.THINKING and not _is_our_note(draft, row)]
    runs = [list(run) for _, run in groupby(rows, lambda row: messages[row].kind is Kind.SYSTEM)]
    for before, run, following in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if messages[run[0]].kind is not Kind.SYSTEM:
            carried += run
        elif _is_part_of_the_talk(draft, before[-1] if before else None, following[0] if following else None):
            carried += [row for row in run if not messages[row].standing]
    fate = "left out; the new agent adds its own"
    losses.add("piece of injected context", fate, len(rows) - len(carried), several="pieces of injected context")
    return carried


def _is_our_note(draft: Draft, row: int) -> bool:
    """Return whether the row is the note of an earlier handover, which the new note replaces."""
    return row in draft.sent[:5] and draft.content(row).text.startswith(HANDOVER_MARK)


def _is_part_of_the_talk(draft: Draft, before: int | None, following: int | None) -> bool:
    """Return whether the context injected between two rows belongs to the conversation.

    The context belongs if it is the text or output of the user's command, or if it is all that a reply answers.
    """
    if before is None:
        return False
    if draft.messages[before].kind is Kind.USER:
        return draft.session.as_typed(draft.content(before).text).startswith(("/", "!", "$"))
    is_answered = following is not None and draft.messages[following].kind in (Kind.ASSISTANT, Kind.TOOL_CALL)
    return is_answered and draft.messages[before].kind is Kind.ASSISTANT


def _with_replies_joined(turns: list[NeutralMessage]) -> list[NeutralMessage]:
    """Give each reply one text, and join two with nothing left between them, which some providers refuse."""
    joined: list[NeutralMessage] = []
    for turn in turns:
        if turn.role == "assistant":
            follows_text = bool(joined) and joined[-1].role == "assistant" and not joined[-1].uses
            texts = [content.text for content in (*(joined.pop().said if follows_text else ()), *turn.said)]
            joined.append(replace(turn, said=[Content("\n\n".join(texts))] if texts else []))
        elif said := [content for content in turn.said if content.text.strip() or content.images]:
            joined.append(replace(turn, said=said))
    return joined


def _with_fresh_calls(turns: list[NeutralMessage]) -> list[NeutralMessage]:
    """Give each tool call a new id that no provider takes for its own, and give each empty result some text."""
    ids = (f"call_{secrets.token_hex(4)}_{number}" for number in count(1))

    def spoken(content: Content) -> Content:
        return content if content.text.strip() else content._replace(text="" if content.images else EMPTY_RESULT)

    return [replace(turn, uses=[use._replace(id=next(ids)) for use in turn.uses]).mapped(spoken) for turn in turns]
