"""This module turns a message into HTML for Qt's text view.

A session's text is untrusted, so its own HTML, links and images stay text.
"""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.styles import get_style_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

from inspector import tools
from inspector.files.records import pretty
from inspector.text.wording import escape_controls, plural
from inspector.tools.changes import GAP, ChangedFile, changes
from inspector.tools.paths import relative
from inspector.tools.plans import TodoItem, plan_items
from inspector.ui.kit.colours import Colours

_NUMBERED = re.compile(r"^ *(\d+)[→\t]", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"(?:\A|(?<=\n\n))/[\w:-]+(?=\s|\Z)")
_LINK_ADDRESS = re.compile(r"(?<=\])\([^\s()]{1,500}\)")
_TICKS = {"completed": "☑", "in_progress": "▶", "cancelled": "☒"}
_LONGEST_DIFF, _LONGEST_DIFF_LINE = 400, 400
# Lexers are regular expressions, and some crawl on a minified line.
_LONGEST_HIGHLIGHTED_LINE = 1000


def style_sheet(c: Colours, code_family: str) -> str:
    return f"""
    pre {{ white-space: pre-wrap; font-family: "{code_family}"; margin: 0; }}
    code {{ font-family: "{code_family}"; background-color: {c.raised}; }}
    p, ul, ol {{ margin-top: 6px; margin-bottom: 6px; }}
    p, li {{ line-height: 115%; }}
    h1, h2 {{ font-size: large; }}
    h3, h4, h5, h6 {{ font-size: medium; }}
    blockquote, .muted {{ color: {c.muted}; }}
    a {{ text-decoration: none; }}
    a.link {{ color: {c.accent}; }}
    table.grid {{ border-collapse: collapse; border-color: {c.border}; border-style: solid; }}
    """


def escaped(words: str) -> str:
    return html.escape(escape_controls(words))


def prose(text: str, c: Colours) -> str:
    """Return Markdown text as HTML."""
    return str(_markdown().render(escape_controls(text), {"colours": c}))


@lru_cache(maxsize=1)
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    markdown.disable(["image", "link", "autolink", "reference"])

    def fenced(_renderer: Any, tokens: Any, at: int, _options: Any, given: Any) -> str:
        return block(tokens[at].content, given["colours"], language=(tokens[at].info.split() or [""])[0])

    def words(_renderer: Any, tokens: Any, at: int, *_: Any) -> str:
        return _LINK_ADDRESS.sub(r'<small class="muted">\g<0></small>', html.escape(tokens[at].content))

    markdown.add_render_rule("text", words)
    for rule in ("fence", "code_block"):
        markdown.add_render_rule(rule, fenced)
    markdown.add_render_rule("table_open", lambda *_: '<table class="grid" border="1" cellpadding="4">')
    markdown.render("a *b*")  # Its rules are compiled on first use, which two threads must not do at once.
    return markdown


def output(text: str, c: Colours, path: str = "") -> str:
    """Return a tool's result as highlighted HTML. `path` names the file that the result shows, if any."""
    text = escape_controls(text)
    numbers = _NUMBERED.findall(text)
    if path and len(numbers) > text.count("\n") / 2:
        return _listing(text, c, _lexer("", path))
    language = "diff" if text.startswith("diff --git") else "json" if text.startswith(("{", "[{", "[\n")) else ""
    return f"<pre>{_highlighted(text, c, _lexer(language, path))}</pre>"


def action(tool: str, text: str, c: Colours, project: str) -> str:
    """Return HTML for a tool call: a diff for an edit, a checklist for a plan, and nothing for any other call."""
    if tools.purpose(tool) is tools.Purpose.PLAN and (items := plan_items(text)):
        return checklist(items, c)
    found = changes(tool, text)
    return "".join(diff(change, c, project, max(_LONGEST_DIFF // len(found), 5)) for change in found[:_LONGEST_DIFF])


def diff(change: ChangedFile, c: Colours, project: str, most: int, more: str = "") -> str:
    """Return HTML with a file's name and the first `most` lines of its change. `more` is our own link to the rest."""
    counts = ((c.good, "+", change.count_of("+")), (c.danger, "\N{MINUS SIGN}", change.count_of("-")))
    size = " ".join(f'<span style="color:{colour}">{sign}{count:,}</span>' for colour, sign, count in counts if count)
    title = f"<b>{escaped(relative(change.path, project))}</b>&nbsp; {'deleted' if change.deletes_file else size}"
    grounds, lines = {"+": c.added, "-": c.removed}, []
    for line in change.lines[:most]:
        shown = escaped(line[:_LONGEST_DIFF_LINE]) + ("…" if line[_LONGEST_DIFF_LINE:] else "")
        if line.startswith(GAP):
            lines.append(f'<pre class="muted">⋯{shown.removeprefix(GAP)}</pre>')
        else:
            lines.append(
                f'<pre style="background-color:{grounds.get(line[:1], c.window)}">{shown[:1]} {shown[1:]}</pre>'
            )
    if len(change.lines) > most:
        rest = f"⋯ {plural(len(change.lines) - most, 'more line')}"
        lines.append(f'<pre><a href="{more}" class="link">{rest}</a></pre>' if more else f"<pre>{rest}</pre>")
    return _panel(f'<p style="margin-top:0; margin-bottom:4px">{title}</p>{"".join(lines)}', c)


def checklist(items: Sequence[TodoItem], c: Colours) -> str:
    looks = {"completed": f"color:{c.muted}", "cancelled": f"color:{c.muted}", "in_progress": "font-weight:600"}
    lines = (
        f'<span style="{looks.get(item.status, "")}">{_TICKS.get(item.status, "☐")}&nbsp; {escaped(item.text)}</span>'
        for item in items
    )
    return _panel("<br>".join(lines), c)


def arguments(text: str, c: Colours) -> str:
    """Return HTML that shows each argument of a tool call under its name."""
    given = tools.arguments(text)
    if not given:
        return block(text, c)
    path, parts = next(iter(tools.files_named(text)), ""), []
    for key, value in given.items():
        language = "bash" if key in ("command", "cmd") else ""
        if isinstance(value, str):
            shown = block(value, c, language, path if key == "content" else "")
        else:
            shown = block(pretty(value), c, "json")
        parts.append(f'<p class="muted" style="margin-bottom:0">{escaped(key)}</p>{shown}')
    return "".join(parts)


def block(text: str, c: Colours, language: str = "", path: str = "") -> str:
    """Return text as an HTML code block, highlighted for `language` or else for the file type of `path`."""
    body = _highlighted(escape_controls(text).rstrip("\n"), c, _lexer(language, path))
    return _panel(f"<pre>{body}</pre>", c)


def _panel(body: str, c: Colours) -> str:
    table = f'<table width="100%" cellpadding="6" bgcolor="{c.window}" style="margin-top:3px; margin-bottom:3px">'
    return f"{table}<tr><td>{body}</td></tr></table>"


def request(text: str, c: Colours) -> str:
    """Return HTML that shows what a person typed without formatting it, except that a slash command is set off."""
    body = _SLASH_COMMAND.sub(r"<code><b>\g<0></b></code>", escaped(text))
    table = f'<table width="100%" cellpadding="8" bgcolor="{c.spoken}">'
    return f'{table}<tr><td style="white-space:pre-wrap">{body}</td></tr></table>'


def note(text: str) -> str:
    """Return HTML for a remark of our own, in muted text."""
    return f'<p class="muted">{escaped(text)}</p>'


def _listing(text: str, c: Colours, lexer: Lexer | None) -> str:
    """Return HTML for a file with line numbers, which are taken off for highlighting and then put back."""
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
