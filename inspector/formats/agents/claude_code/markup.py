"""This module reads the tags in which Claude Code sends commands, their output and its notices as user messages."""

import re

from inspector.tools.users_words import without_mid_turn_frame

_INJECTED = (
    *("<local-command-", "<system-reminder>", "<task-notification>", "<agent-notification>", "<bash-stdout>"),
    *("<bash-stderr>", "<ide_", "<user-prompt-submit-hook>", "[Request interrupted by user"),
)
_ADDED = re.compile(r"<(system-reminder|command-message|ide_\w+|local-command-\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_WRAPPER = re.compile(r"</?(?:command-name|command-args|bash-input)>")


def is_injected(text: str) -> bool:
    return text[:80].lstrip().startswith(_INJECTED)


def is_command(text: str) -> bool:
    """Return whether a user message is a command that the CLI carries out itself, without the model.

    A slash command that prompts the model starts with a `<command-message>` tag instead.
    """
    return text[:80].lstrip().startswith(("<command-name>", "<bash-input>"))


def as_typed(text: str) -> str:
    """Return a message as the person typed it: `/name args` for a slash command, and `!line` for a shell command."""
    text = _ADDED.sub("", without_mid_turn_frame(text)).strip()
    if text.startswith("<command-name>"):
        return " ".join(_WRAPPER.sub(" ", text).split())
    return "!" + _WRAPPER.sub("", text) if text.startswith("<bash-input>") else text
