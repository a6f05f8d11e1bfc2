"""This module answers the agent that opened the window with `/inspect`, which waits on our standard output."""

import sys
from typing import TYPE_CHECKING

from inspector.model.session import Address

if TYPE_CHECKING:
    from inspector.operations.inspecting import Answer


class Caller:
    """A `Caller` is the running agent that waits to hear which session it should carry on in."""

    def __init__(self, address: Address) -> None:
        self.address = address
        """`address` is the session that the agent is in."""
        self.is_waiting = True
        self.steps_known: int | None = None
        """`steps_known` is the session's length, as `steps_taken` counts it, when the user was last told of it."""

    def answer(self, answer: "Answer") -> bool:
        """Send the answer, unless one has been sent, and return whether the agent was there to take it."""
        import msgspec

        was_waiting, self.is_waiting = self.is_waiting, False
        try:
            if was_waiting:
                sys.stdout.buffer.write(b"\n" + msgspec.json.encode(answer) + b"\n")
                sys.stdout.buffer.flush()
        except OSError:
            return False
        return was_waiting
