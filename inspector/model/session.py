"""This module defines `Session`, the immutable record of an agent's conversation, and the values that it is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from inspector.model.message import Content, Kind, Message
from inspector.model.overhead import OverheadNames


class Address(NamedTuple):
    """An `Address` locates a session: it holds a file's path, and the session's id if that file holds several."""

    path: Path
    session: str | None = None


class Call(Struct, frozen=True, gc=False):
    """A `Call` is one request to the model, with the token usage that was reported for it.

    A session lists its calls in the order made, so their rows never decrease.
    """

    row: int = 0
    """`row` is the first row of the call's reply. The rows before it were the call's input."""
    input: int | None = None
    """`input` is the whole input in tokens as the provider reported it, including cached tokens."""
    output: int = 0
    """`output` is the whole output in tokens, including reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    model: str = ""
    stale: bool = False
    """`stale` is True if the agent marked this usage as no longer describing its context."""
    cache_write_1h: int = 0
    """`cache_write_1h` is the part of `cache_write` that was cached for an hour, which costs more."""
    service: str = ""
    """`service` is the provider's name for a service tier with prices of its own,
    such as "fast", "priority" or "flex"."""
    total: int = 0
    """`total` is the input and output together, where the agent records a figure of its own for that sum."""
    doubted: int = 0
    """`doubted` holds a reported input that cannot be the size of the context.

    `input` is then the true figure, or None.
    """
    requests: int = 1
    """`requests` is how many requests these figures are the sum of.

    It is 0 for a call that is counted in another's sum.
    """
    is_total: bool = False
    """`is_total` is True if the figures are the usage of a whole run of the agent,
    in a file that has none for each call."""
    inherited: bool = False
    """`inherited` is True if the call was made in another session,
    whose history this file repeats without the call's time."""
    key: str = ""
    """`key` is a lasting id for the call, if the format has one.

    With the usage, it identifies the call across files.
    """
    miss_reason: str = ""
    """`miss_reason` is the provider's own word for why the call missed the prompt cache, such as "tools_changed"."""


class Action(StrEnum):
    """An `Action` says what a cut did to its rows."""

    SNIP = "snip"
    COMPRESS = "compress"
    CLEAR = "clear"
    DROP = "drop"
    """Dropped rows leave no summary or marker behind. An example is thinking that an earlier edit made invalid."""


class Intent(StrEnum):
    """An `Intent` says why one of the user's cuts was made."""

    FORGET = "forget"
    """A person chose these rows to be rid of them, so they are never offered to the model again."""
    SPACE = "space"
    """The cut only saves space, so the model may read the rows back from a file."""
    REPAIR = "repair"
    """The rows are sent in other words, because the provider refused them."""
    REWORD = "reword"
    """The cut replaced a summary with new text."""
    GAP = "gap"
    """The cut removes no rows, and only marks a gap before rows that were brought back."""


class Author(StrEnum):
    """An `Author` says who made a cut: the agent, the user, or a policy during a replay."""

    AGENT = "agent"
    USER = "user"
    REPLAY = "replay"


@dataclass(frozen=True, slots=True)
class Cut:
    """A `Cut` records one occasion on which rows left the context or were replaced by stubs."""

    action: Action
    rows: tuple[int, ...]
    call: int
    """`call` is how many model calls had been made when the cut took effect."""
    author: Author = Author.AGENT
    divider: int | None = None
    """`divider` is the row of the summary or snip marker that took the place of the cut rows."""
    adds: tuple[int, ...] = ()
    """`adds` lists other rows that entered the context along with the divider, wherever they are shown."""
    stubs: tuple[str, ...] = ()
    """For a cut that cleared its rows, this holds the text that replaced each row."""
    missing: int = 0
    """`missing` is how many more rows the cut removed, which the file no longer holds."""
    tokens_before: int | None = None
    tokens_after: int | None = None
    automatic: bool = False
    """`automatic` is True if the agent made the cut by itself, on reaching its threshold."""
    sent_at: float | None = None
    """`sent_at` is the position among the rows at which the divider is sent, for a file that records it."""
    intent: Intent = Intent.FORGET

    @property
    def count(self) -> int:
        """Return how many rows the cut took, including those that the file no longer holds."""
        return len(self.rows) + self.missing


VOID_COMPACTION = "void_compaction"
"""`VOID_COMPACTION` is the `Problem.kind` of a compaction that the agent ignores. Unlike other kinds, saving
does not mend it."""


class Problem(NamedTuple):
    """A `Problem` is something wrong in a session's file that did not stop the file from opening."""

    line: int | None
    message: str
    kind: str = ""
    """For a fault that any saved copy mends, this is the name under which `doctor` lists it, such as "broken_chain"."""
    record: str = ""
    """`record` is the id of the record that has the fault, for a problem that has a `kind`."""
    refused: bool = False
    """`refused` is True if the problem makes the provider refuse the session's next request."""
    skipped: bool = False
    """`skipped` is True if a part of the file could not be read, and so is missing from a saved copy."""


class Failure(NamedTuple):
    """A `Failure` is a request to the model that was answered with an error."""

    message: str
    """`message` is the error message, in the provider's own words."""
    row: int = 0
    """`row` is how many rows of the session precede the failed request."""


class DividerPlace(StrEnum):
    """A `DividerPlace` says where among the messages an agent sends a summary or a snip marker.

    Wherever it is sent, a divider is always shown after the rows that it replaced.
    """

    AS_SHOWN = "as shown"
    FIRST = "first"
    """The divider is sent where the first of the rows that it replaced stood."""
    NEWEST = "newest"
    """The divider is sent after every row that existed when the cut was made."""


@dataclass(frozen=True, slots=True)
class Traits:
    """Traits say how an agent treats a session, so that nothing outside `formats` asks which agent it is.

    What only one agent does belongs in its `Format`, unless a layer that cannot import `formats` has to know it.
    """

    edits_drop_thinking: bool = False
    """`edits_drop_thinking` is True if the signature of thinking covers all earlier messages,
    so an edit drops all later thinking."""
    thinking_lapses: bool = False
    """`thinking_lapses` is True if the provider discards earlier thinking once the user speaks again."""
    thinking_outlasts_interruptions: bool = False
    """`thinking_outlasts_interruptions` is True if earlier thinking survives a request that follows a tool result
    rather than a finished answer."""
    divider_place: DividerPlace = DividerPlace.AS_SHOWN
    cannot_save: str = ""
    """This sentence says why an edited copy of the session cannot be written. It is empty if a copy can be written."""
    brings_back: bool = False
    """`brings_back` is True if a saved copy can make the agent send rows
    that the agent itself had compacted or cleared."""
    renames_calls: bool = False
    """`renames_calls` is True if the format's writer gives tool calls the new ids in `Draft.call_ids`."""
    request_to: str = ""
    """If the file is itself an API request, which no agent tidies before sending, this is "anthropic" or "openai"."""
    in_own_folder: bool = False
    """`in_own_folder` is True if the session's files have a folder to themselves,
    so that a copy belongs beside that folder."""
    unpairs_thinking: bool = False
    """`unpairs_thinking` is True if a copy can drop encrypted reasoning,
    which a provider otherwise wants with the item after it."""
    usual_overhead: int = 0
    """`usual_overhead` is the size to assume for the system prompt and tools, in tokens,
    when no reported usage shows it."""
    usual_model: str = ""
    """`usual_model` is the model to count tokens for when the file names none."""
    window: int | None = None
    """`window` is the context window that the agent gives the session's model, where that is not the model's own."""
    reserve: int | None = None
    """The agent compacts this many tokens short of the window. It is set if the preset has another version's rule."""


class Calibration(NamedTuple):
    """A `Calibration` holds the factors that turn our tiktoken counts into estimates of the provider's token counts."""

    scale: float = 1.0
    per_message: float = 4.0
    per_tool_message: float = 10.0
    per_hidden_character: float = 0.2


@dataclass(frozen=True, slots=True)
class Saved:
    """A `Saved` holds a session's figures from the moment when we wrote it as a copy.

    The figures are stored because the records that remain in the copy may no longer show them.
    """

    call: int
    rows: int
    """`call` and `rows` are how many calls and rows the session had when it was saved."""
    total: int
    overhead: int
    calibration: Calibration
    complete: bool
    """`complete` is False if rows were left out or brought back,
    so that usage from before the save does not fit the rows."""
    same_growth: bool = False
    """`same_growth` is True if no row was left out or had its image replaced, so that the growth between two calls
    from before the save still measures the rows between them."""


class Store(Protocol):
    """A `Store` loads the text of a session's rows on demand.

    It is safe to call from any thread, and raises `ReadError` rather than return wrong text.
    """

    def content(self, message: Message) -> Content: ...

    def raw(self, message: Message) -> str:
        """Return the record that the row came from, as JSON text."""
        ...


@dataclass(frozen=True, eq=False)
class Session:
    """A `Session` is one conversation as read from an agent's file: its rows, its model calls and its recorded cuts."""

    address: Address
    format: str
    agent: str
    """`agent` is the agent's name as people write it, such as "Claude Code"."""
    store: Store
    messages: tuple[Message, ...] = ()
    """`messages` lists the messages in reading order.

    A row is an index into it, which is shown to people counted from 1.
    """
    calls: tuple[Call, ...] = ()
    cuts: tuple[Cut, ...] = ()
    """`cuts` lists the recorded cuts in the order made. No row is removed by two of them."""
    id: str = ""
    title: str = ""
    project: str = ""
    model: str = ""
    window: int | None = None
    """`window` is the usable context window in tokens, if the file states it."""
    window_since: int = 0
    """`window_since` is the first call whose size is evidence of the context window.

    Once a request has been refused as too long, the larger calls before it no longer count.
    """
    provider: str = ""
    """`provider` is the agent's name for the provider that serves the model, if its settings are keyed by that name."""
    overhead_text: str = ""
    """`overhead_text` is the text of the system prompt and tool definitions,
    where the file has them outside its rows."""
    overhead_names: OverheadNames = field(default_factory=OverheadNames)
    traits: Traits = field(default_factory=Traits)
    pinned: frozenset[int] = frozenset()
    saved: Saved | None = None
    problems: tuple[Problem, ...] = ()
    discarded_calls: tuple[Call, ...] = ()
    """`discarded_calls` lists the requests that were paid for, but whose reply is no part of the conversation.

    They were aborted, failed, were rewound, or were made on the side, as an advisor model's are. A total that stands
    for calls without usage of their own is here too.
    """
    failures: tuple[Failure, ...] = ()
    """`failures` lists the requests that have failed since the last reply or compaction, oldest first."""
    as_typed: Callable[[str], str] = str.strip
    """This callback turns the text of a `USER` row into what the person typed, without the agent's markup."""
    said_in_result: Callable[[str, str, str], str] = lambda tool, arguments, output: output
    """This callback returns a person's words in a tool result, given the tool's name, its arguments and its output."""

    @property
    def counted_model(self) -> str:
        """Return the model to count tokens for: the one that the file names, or else the agent's usual model."""
        return self.model or self.traits.usual_model

    def content(self, row: int) -> Content:
        return self.store.content(self.messages[row])

    def typed(self, row: int) -> str:
        """Return what the person typed in a `USER` row, or said in a tool result that `holds_users_words`."""
        message, text = self.messages[row], self.content(row).text
        if message.kind is not Kind.TOOL_RESULT:
            return self.as_typed(text)
        calls = (earlier for earlier in range(row - 1, -1, -1) if self.messages[earlier].kind is Kind.TOOL_CALL)
        call = next((call for call in calls if self.messages[call].tool_id == message.tool_id), None)
        return self.said_in_result(message.tool, "" if call is None else self.content(call).text, text)

    @cached_property
    def peak_tokens(self) -> int:
        return max((call.input or 0 for call in self.calls), default=0)

    @cached_property
    def called_models(self) -> frozenset[str]:
        return frozenset(call.model for call in self.calls if call.model)

    @property
    def compactions(self) -> int:
        """Return how many times the agent itself replaced messages with a summary."""
        return sum(cut.action is Action.COMPRESS and cut.author is Author.AGENT for cut in self.cuts)
