"""A message as HTML for Qt's text view. The text is untrusted: its own HTML, links and images stay text."""

import difflib
import html
import re
from typing import Any

from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.styles import get_style_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

from inspector import tools
from inspector.files.records import pretty
from inspector.text.wording import escape_controls
from inspector.ui.kit.colours import Colours

_NUMBERED = re.compile(r"^ *(\d+)[→\t]", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"(?:\A|(?<=\n\n))/[\w:-]+(?=\s|\Z)")
_BEFORE_AND_AFTER = (("old_string", "new_string"), ("oldString", "newString"), ("oldText", "newText"))
# Lexers are regular expressions, and some crawl on a minified line.
_LONGEST_HIGHLIGHTED_LINE = 1000


def style_sheet(c: Colours, code_family: str) -> str:
    return f"""
    pre {{ white-space: pre-wrap; font-family: "{code_family}"; margin: 0; }}
    code {{ font-family: "{code_family}"; background-color: {c.raised}; }}
    p, ul, ol {{ margin-top: 6px; margin-bottom: 6px; }}
    h1, h2 {{ font-size: large; }}
    h3, h4, h5, h6 {{ font-size: medium; }}
    blockquote, .muted {{ color: {c.muted}; }}
    table.grid {{ border-collapse: collapse; border-color: {c.border}; border-style: solid; }}
    """


def prose(text: str, c: Colours) -> str:
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    markdown.disable(["image", "link", "autolink", "reference"])

    def fenced(_renderer: Any, tokens: Any, at: int, *_: Any) -> str:
        return block(tokens[at].content, c, language=(tokens[at].info.split() or [""])[0])

    for rule in ("fence", "code_block"):
        markdown.add_render_rule(rule, fenced)
    markdown.add_render_rule("table_open", lambda *_: '<table class="grid" border="1" cellpadding="4">')
    return str(markdown.render(escape_controls(text)))


def output(text: str, c: Colours, path: str = "") -> str:
    """A tool's result. `path` names the file that it shows, if any."""
    text = escape_controls(text)
    numbers = _NUMBERED.findall(text)
    if path and len(numbers) > text.count("\n") / 2:
        return _listing(text, c, _lexer("", path))
    language = "diff" if text.startswith("diff --git") else "json" if text.startswith(("{", "[{", "[\n")) else ""
    return f"<pre>{_highlighted(text, c, _lexer(language, path))}</pre>"


def arguments(text: str, c: Colours) -> str:
    """A tool call: each argument by name, and a replacement as a diff."""
    given = dict(tools.arguments(text))
    if not given:
        return block(text, c, "diff" if tools.patched_paths(text) else "")
    path, parts = next(iter(tools.files_named(text)), ""), []
    for before, after in _BEFORE_AND_AFTER:
        if isinstance(given.get(before), str) and isinstance(given.get(after), str):
            old, new = given.pop(before).splitlines(), given.pop(after).splitlines()
            given["change"] = "\n".join(list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[3:])
    for key, value in given.items():
        language = {"change": "diff", "command": "bash", "cmd": "bash"}.get(key, "")
        if isinstance(value, str):
            shown = block(value, c, language, path if key == "content" else "")
        else:
            shown = block(pretty(value), c, "json")
        parts.append(f'<p class="muted" style="margin-bottom:0">{html.escape(escape_controls(key))}</p>{shown}')
    return "".join(parts)


def block(text: str, c: Colours, language: str = "", path: str = "") -> str:
    body = _highlighted(escape_controls(text).rstrip("\n"), c, _lexer(language, path))
    table = f'<table width="100%" cellpadding="6" bgcolor="{c.window}" style="margin-top:3px; margin-bottom:3px">'
    return f"{table}<tr><td><pre>{body}</pre></td></tr></table>"


def request(text: str, c: Colours) -> str:
    """What a person typed, as they typed it, with a slash command set off."""
    body = _SLASH_COMMAND.sub(r"<code><b>\g<0></b></code>", html.escape(escape_controls(text)))
    table = f'<table width="100%" cellpadding="8" bgcolor="{c.spoken}">'
    return f'{table}<tr><td style="white-space:pre-wrap">{body}</td></tr></table>'


def note(text: str) -> str:
    return f'<p class="muted">{html.escape(escape_controls(text))}</p>'


def _listing(text: str, c: Colours, lexer: Lexer | None) -> str:
    """Line numbers are kept out of the lexer's way."""
    numbers = [match[1] if (match := _NUMBERED.match(line)) else "" for line in text.split("\n")]
    lines, width = _highlighted(_NUMBERED.sub("", text), c, lexer).split("\n"), max(map(len, numbers))
    numbered = (
        f'<span class="muted">{number:>{width}} </span>{line}' for number, line in zip(numbers, lines, strict=False)
    )
    return "<pre>" + "\n".join(numbered) + "</pre>"


def _lexer(language: str, path: str) -> Lexer | None:
    try:
        if language:
            return get_lexer_by_name(language, stripnl=False, ensurenl=False)
        return get_lexer_for_filename(path, stripnl=False, ensurenl=False) if path else None
    except ClassNotFound:
        return None


def _highlighted(text: str, c: Colours, lexer: Lexer | None) -> str:
    if lexer is None or max(map(len, text.split("\n"))) > _LONGEST_HIGHLIGHTED_LINE:
        return html.escape(text)
    style, parts = get_style_by_name(c.code_style), []
    own = {Token.Generic.Inserted: c.good, Token.Generic.Deleted: c.danger, Token.Error: c.text}
    for token, piece in lexer.get_tokens(text):
        colour = own.get(token) or (style.styles_token(token) and style.style_for_token(token)["color"])
        lines = html.escape(piece).split("\n")
        if colour and piece.strip():
            lines = [f'<span style="color:#{colour.lstrip("#")}">{line}</span>' for line in lines]
        parts.append("\n".join(lines))
    return "".join(parts)
