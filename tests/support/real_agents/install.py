"""The versions of the agents that the proofs hold for, and their installation. It needs only the standard library."""

from typing import NamedTuple

NODE_VERSION = 24
NODE_VARIABLE = "NODE24"
"""This environment variable names the folder that holds the Node with which the agents run."""


class Release(NamedTuple):
    variable: str
    """This environment variable tells the tests where the program is."""
    package: str
    program: str
    """The program's path is given from `node_modules`."""


RELEASES = {
    "Claude Code": Release("CLAUDE_BIN", "@anthropic-ai/claude-code@2.1.358", ".bin/claude"),
    "Codex": Release("CODEX_BIN", "@openai/codex@0.177.3", ".bin/codex"),
    "pi": Release("PI_RECENT_BIN", "@earendil-works/pi-coding-agent@1.10.0", ".bin/pi"),
    "pi 0.73": Release("PI_BIN", "@mariozechner/pi-coding-agent@0.73.1", ".bin/pi"),
    "OpenCode 1": Release("OPENCODE_BIN", "opencode-ai@1.19.5", "opencode-linux-x64/bin/opencode"),
    "OpenCode 2": Release("OPENCODE2_BIN", "@opencode/cli@2.2.5", "@opencode/cli-linux-x64/bin/opencode"),
    "Gemini CLI": Release("GEMINI_BIN", "@google/gemini-cli@0.72.0", ".bin/gemini"),
    "Qwen Code": Release("QWEN_BIN", "@qwen-code/qwen-code@0.24.4", ".bin/qwen"),
    "Copilot CLI": Release("COPILOT_BIN", "@github/copilot@1.0.102", ".bin/copilot"),
    "Cline": Release("CLINE_BIN", "cline@3.0.76", ".bin/cline"),
}
