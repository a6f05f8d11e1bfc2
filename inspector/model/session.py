"""A session: the immutable record of what happened."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from inspector.model.message import Content, Kind, Message
from inspector.model.overhead import OverheadNames


class Address(NamedTuple):
    """Where a session is: a file, and which of its sessions when it holds several."""

    path: Path
    session: str | None = None


class Call(NamedTuple):
    """One request to the model. Calls are in the order made, so their rows never decrease."""

    row: int = 0
    """The first row of its reply; the rows before it were its input."""
    input: int | None = None
    """The whole input as the provider reported it, cached tokens included."""
    output: int = 0
    """The whole output, reasoning included."""
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    model: str = ""
    stale: bool = False
    """The agent marked this usage as no longer describing its context."""
    cache_write_1h: int = 0
    """The part of `cache_write` that was cached for an hour, which costs more."""
    service: str = ""
    """The provider's name for a class of service with prices of its own, such as "fast", "priority" or "flex"."""
    total: int = 0
    """The input and output together, where the agent records a figure of its own for that."""
    doubted: int = 0
    """A reported input that cannot be the size of the context. `input` is then the true figure, or unknown."""
    requests: int = 1
    """How many requests these figures are the sum of, or 0 for a call that is counted in such a sum."""
    is_total: bool = False
    """It is the usage of a whole run of the agent, for a file that has none for each call."""
    inherited: bool = False
    """It was made in another session, whose history this file repeats without the time of that call."""
    key: str = ""
    """With its usage, what tells it from other calls in any file, where the format has something that lasts."""
    miss_reason: str = ""
    """The provider's own word for why it missed the cache, such as "tools_changed"."""


class Action(StrEnum):
    SNIP = "snip"
    COMPRESS = "compress"
    CLEAR = "clear"
    DROP = "drop"
    """Rows that left with no divider, such as thinking that an earlier edit made invalid."""


class Intent(StrEnum):
    """Why one of the user's cuts was made."""

    FORGET = "forget"
    """A person chose these rows to be rid of them, so they are never offered to the model again."""
    SPACE = "space"
    """The cut only saves space, so the model may read the rows back from a file."""
    REPAIR = "repair"
    """The rows are sent in other words, because the provider refused them."""
    REWORD = "reword"
    """A summary got new words."""
    GAP = "gap"
    """It takes no rows, and only marks a gap before rows that were brought back."""


class Author(StrEnum):
    AGENT = "agent"
    USER = "user"
    REPLAY = "replay"


@dataclass(frozen=True, slots=True)
class Cut:
    """An occasion on which rows left the context or were replaced by stubs."""

    action: Action
    rows: tuple[int, ...]
    call: int
    """How many calls had been made when it took effect."""
    author: Author = Author.AGENT
    divider: int | None = None
    """The summary or snip marker that took the rows' place."""
    adds: tuple[int, ...] = ()
    """Other rows that entered the context with the divider, wherever they are shown."""
    stubs: tuple[str, ...] = ()
    """For a clear, the text that replaced each row."""
    missing: int = 0
    """How many more rows it took that the file no longer holds."""
    tokens_before: int | None = None
    tokens_after: int | None = None
    automatic: bool = False
    """The agent did it on reaching its threshold."""
    sent_at: float | None = None
    """Where among the rows the divider is sent, for a file that records this."""
    intent: Intent = Intent.FORGET

    @property
    def count(self) -> int:
        return len(self.rows) + self.missing


VOID_COMPACTION = "void_compaction"
"""The kind of `Problem` for a compaction that the agent passes over. Unlike other kinds, saving does not mend it."""


class Problem(NamedTuple):
    """Something wrong in a file that did not stop it from opening."""

    line: int | None
    message: str
    kind: str = ""
    """For a fault that any saved copy mends, the name under which `doctor` lists it, such as "broken_chain"."""
    record: str = ""
    """The id of the record that has such a fault."""
    refused: bool = False
    """The provider refuses the file's next request for it."""


class Failure(NamedTuple):
    """A request that got an error for an answer."""

    message: str
    """In the provider's own words."""
    row: int = 0
    """How many rows precede it."""


class DividerPlace(StrEnum):
    """Where an agent sends a summary or marker, which is always shown after the rows that it replaced."""

    AS_SHOWN = "as shown"
    FIRST = "first"
    """Where the first replaced row stood."""
    NEWEST = "newest"
    """After everything that existed when it was made."""


@dataclass(frozen=True, slots=True)
class Traits:
    """Traits say how an agent treats a session, so that nothing outside `formats` asks which agent it is.

    What only one agent does belongs in its `Format`, unless a layer that cannot import `formats` has to know it.
    """

    edits_drop_thinking: bool = False
    """Thinking is signed over everything before it, so an edit takes all later thinking with it."""
    thinking_lapses: bool = False
    """The provider discards thinking once the user speaks again."""
    thinking_outlasts_interruptions: bool = False
    """A request that follows a tool result, rather than a finished answer, does not make it lapse."""
    divider_place: DividerPlace = DividerPlace.AS_SHOWN
    cannot_save: str = ""
    """Why an edited copy cannot be written, as a sentence; empty when it can."""
    brings_back: bool = False
    """Its writer makes the agent send rows that the agent itself had compacted or cleared."""
    renames_calls: bool = False
    """Its writer gives tool calls the ids in `Draft.call_ids`."""
    request_to: str = ""
    """For a file that is itself a request, which no agent tidies before sending: "anthropic" or "openai"."""
    in_own_folder: bool = False
    """Its files have a folder to themselves, so a copy belongs beside that folder."""
    unpairs_thinking: bool = False
    """A copy can drop encrypted reasoning, which a provider otherwise wants back with the item that follows it."""
    usual_overhead: int = 0
    """The system prompt and tools to assume when no usage shows their size."""
    usual_model: str = ""
    """The model whose tokens to count in when the file names none."""
    window: int | None = None
    """The window that the agent gives this model, where that is not the model's own."""
    reserve: int | None = None
    """The agent compacts this many tokens short of the window, where its preset has another version's rule."""


class Calibration(NamedTuple):
    """How tiktoken's counts translate into the provider's."""

    scale: float = 1.0
    per_message: float = 4.0
    per_tool_message: float = 10.0
    per_hidden_character: float = 0.2


@dataclass(frozen=True, slots=True)
class Saved:
    """What we knew when we wrote this file, which its remaining records may no longer show."""

    call: int
    rows: int
    """How many calls and rows it had then."""
    total: int
    overhead: int
    calibration: Calibration
    complete: bool
    """False when rows were left out or brought back, so that usage from before the save is not that of its rows."""


class Store(Protocol):
    """Loads the text of rows. Safe to call from any thread; raises `ReadError` rather than give wrong text."""

    def content(self, message: Message) -> Content: ...

    def raw(self, message: Message) -> str:
        """The record that the row came from, as JSON."""
        ...


@dataclass(frozen=True, eq=False)
class Session:
    address: Address
    format: str
    agent: str
    """The agent's name as people write it."""
    store: Store
    messages: tuple[Message, ...] = ()
    """In reading order. A row is an index into this; people count from 1."""
    calls: tuple[Call, ...] = ()
    cuts: tuple[Cut, ...] = ()
    """In the order made. No row is removed by two of them."""
    id: str = ""
    title: str = ""
    project: str = ""
    model: str = ""
    window: int | None = None
    """The usable window, if the file states it."""
    window_since: int = 0
    """The first call that says anything about the window. A refusal outdates the larger calls before it."""
    provider: str = ""
    """The agent's name for whoever serves the model, where its settings go by that."""
    overhead_text: str = ""
    """The system prompt and tool definitions, where the file has them outside its rows."""
    overhead_names: OverheadNames = field(default_factory=OverheadNames)
    traits: Traits = field(default_factory=Traits)
    pinned: frozenset[int] = frozenset()
    saved: Saved | None = None
    problems: tuple[Problem, ...] = ()
    discarded_calls: tuple[Call, ...] = ()
    """Requests that were paid for, but whose reply is no part of the conversation: aborted, failed, rewound,
    or made on the side, as an advisor's is. A total that stands for calls without usage of their own is here too."""
    failures: tuple[Failure, ...] = ()
    """The requests that have failed since the last reply or compaction, oldest first."""
    as_typed: Callable[[str], str] = str.strip
    """Gives what a person typed from the text of a `USER` row, such as `/name args` from its agent's markup."""
    said_in_result: Callable[[str, str, str], str] = lambda tool, arguments, output: output
    """Gives what a person said in a tool result, from the tool's name, the call's arguments and the result's text."""

    @property
    def counted_model(self) -> str:
        return self.model or self.traits.usual_model

    def content(self, row: int) -> Content:
        return self.store.content(self.messages[row])

    def typed(self, row: int) -> str:
        """What the person typed in a `USER` row, or said in a result that `holds_users_words`."""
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
        return sum(cut.action is Action.COMPRESS and cut.author is Author.AGENT for cut in self.cuts)
