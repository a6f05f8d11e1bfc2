"""This module defines the format for OpenAI's Chat Completions messages and Responses items.

The format also accepts any plain list of roles and texts.
"""

from inspector.files.source import Source
from inspector.formats.api_messages.envelope import envelope_of
from inspector.formats.api_messages.reader import read, read_metadata
from inspector.formats.api_messages.writer import write
from inspector.formats.format import Format


def _recognises(source: Source) -> bool:
    return envelope_of(source.head) is not None


FORMAT = Format(
    _recognises, lambda source, _: read(source, "openai"), write, read_metadata=read_metadata, copy_is_context_only=True
)
