"""This module works out from a shell command's text what it does, such as which files it reads or writes."""

import re
from functools import lru_cache
from typing import NamedTuple

from inspector.tools.paths import joined

_QUOTED_OR_HERE = re.compile(
    r"""'[^']*'|"[^"]*"|(?<!<)<<-? *['"]?(?P<end>\w++)['"]?(?P<line>[^\n]*+).*?(?:\n\t*(?P=end)(?=\n|\Z)|\Z)""",
    re.DOTALL,
)
_ERRORS_REDIRECTED = re.compile(r"\d?>&\d|2> ?/dev/null")
_STEP = re.compile(r"[;|&\n]+")
_PROGRAM = re.compile(r"git (?:-C \S+ )?(\S+)|\S+")
_PRINTERS = {"cat", "head", "tail", "nl", "sed", "less", "bat", "Get-Content"}
_VIEWERS = _PRINTERS | {"grep", "rg", "awk", "cut", "sort", "uniq", "wc"}
_VIEWERS |= {"git diff", "git show", "git blame", "git grep"}
_PREPARATIONS = {"cd", "echo", "printf", "true"}
_LISTERS = {"ls", "pwd", "find", "fd", "tree", "which", "file", "stat", "jq", "sleep"}
_LISTERS |= {"git status", "git log", "git ls-files", "git rev-parse"}
_CHANGES_FILES = re.compile(r"sed (?:.* )?(?:-[A-Za-z]*i|--in-place)|sort (?:.* )?-o|find .* -(?:delete|exec)")
_PUBLISHES = re.compile(r"\bgit (?:commit|push|merge|tag|checkout -b|switch -c)(?![\w-])|\bgh pr (?:create|merge)\b")
_SETS_A_VARIABLE = re.compile(r"(?:^|[;&(]|\b(?:env|export) )\s*(?:\$env:)?[A-Z][A-Z0-9_]+ ?=", re.MULTILINE)
_NAMED_FILE = re.compile(r"(?<!\S)(?:[A-Za-z]:)?[\w./\\~@+-]*\w\.[A-Za-z]\w{0,7}(?!\S)")
WRITERS = {"cat", "echo", "printf"}
"""When the output of one of these programs is redirected, it is a file that the agent wrote, and not a log."""
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<end>[;|\n()]|&(?!>))|(?P<redirect>[\d&]?[<>]+&?)"""
    r"""|(?P<word>(?:\$\([^()]*\)|'[^']*'|"(?:[^"\\]|\\.)*+"?|\\[ ;()"']|[^\s;|&()<>])++)""",
    re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"?|\\([ ;()"'])""", re.DOTALL)
_BEFORE_A_PROGRAM = re.compile(r"\w+=.*|sudo|env|time|nohup|command|rtk|then|else|do|if|\{|!", re.DOTALL)

_PATH = r"""(?P<path>(?:[A-Za-z]:)?[\w./\\@+~][\w./\\@+-]*|'[^'\n]+'|"[^"$`\n]+")"""
_LINES = r"""(?:sed -n ['"]?\d+,(?:\d+|\$)p['"]?|(?:head|tail)(?: -n ?\+?\d+| -\d+)?)"""
_PRINT = r"(?:cat(?: -n)?|nl(?: -ba)?|Get-Content(?: -Raw)?(?: -(?:Literal)?Path)?)"
_WHOLE = re.compile(f"{_PRINT} {_PATH}")
_PARTS = (re.compile(f"{_LINES} {_PATH}"), re.compile(rf"{_PRINT} {_PATH} ?\| ?{_LINES}"))
_CHANGE_OF_FOLDER = re.compile(f"cd {_PATH}")
_CAPTION = re.compile(r"(?:echo|printf)(?: [^$`<>|&]*)?")
_LEADING_CHANGE_OF_FOLDER = re.compile(r"^cd (\S+) *(?:&&|;|\n)\s*")
_PLUMBING = re.compile(r" +2>&1| *\| *(?:head|tail)(?: -n)? -?\d+(?= *(?:$|;|&&))", re.MULTILINE)
_MOST_READ = 4000


class Printed(NamedTuple):
    """A `Printed` names a file that a shell command prints, and says whether the command prints all of it."""

    path: str
    whole: bool


class SimpleCommand(NamedTuple):
    """A `SimpleCommand` is one program that a command line runs, with its arguments and redirections."""

    program: str
    """`program` is the program's name. For git it includes the subcommand, as in `git diff`."""
    words: list[str]
    """`words` lists the program's arguments, without their quotes."""
    writes_to: list[str]
    has_input: bool
    """`has_input` is True if the program reads a here-document, or a pipe from one of the `WRITERS`."""


def simple_commands(command: str) -> list[SimpleCommand]:
    """Split a command line into the programs that it runs, in order. The body of a here-document is not read."""
    text = _QUOTED_OR_HERE.sub(lambda match: f"<<end{match['line']}" if match["end"] else match[0], command)
    text = text[: 5 * _MOST_READ]
    found: list[SimpleCommand] = []
    words: list[str] = []
    writes_to: list[str] = []
    redirect, has_input = "", False
    for token in _TOKEN.finditer(text.replace("\\\n", " ") + "\n"):
        word = _QUOTING.sub(lambda quoted: "".join(quoted.groups("")), token["word"] or "")
        if token["redirect"]:
            redirect, has_input = token[0], has_input or token[0].startswith("<<")
        elif token["word"] and redirect:
            writes_to += [word] if redirect in (">", ">>") and not word.startswith("/dev/") else []
            redirect = ""
        elif token["word"] and (words or not _BEFORE_A_PROGRAM.fullmatch(word)):
            words.append(word)
        elif token["end"] and words:
            found.append(_simple_command(words, writes_to, has_input))
            has_input = token[0] == "|" and words[0] in WRITERS
            words, writes_to = [], []
    return found


def _simple_command(words: list[str], writes_to: list[str], has_input: bool) -> SimpleCommand:
    if words[0] == "git" and words[1:2] and not words[1].startswith("-"):
        return SimpleCommand(f"git {words[1]}", words[2:], writes_to, has_input)
    return SimpleCommand(words[0].removeprefix("/usr").removeprefix("/bin/"), words[1:], writes_to, has_input)


def printed(command: str) -> list[Printed]:
    """Return the files that a shell command prints, or an empty list if the command may do anything else."""
    found, folder = [], ""
    steps = command.replace("&&", "\n").replace(";", "\n").split("\n")
    for step in filter(None, map(str.strip, steps)):
        if match := _CHANGE_OF_FOLDER.fullmatch(step):
            folder = joined(folder, match["path"].strip("'\""))
        elif match := next(filter(None, (pattern.fullmatch(step) for pattern in (_WHOLE, *_PARTS))), None):
            found.append(Printed(joined(folder, match["path"].strip("'\"")), match.re is _WHOLE))
        elif not _CAPTION.fullmatch(step):
            return []
    return found


def essence(command: str) -> str:
    """Return a shell command without the parts that differ between two runs of it.

    Those parts are comments, a leading `cd`, `2>&1`, and a pipe into `head` or `tail`.
    """
    lines = (line for line in command.strip()[:_MOST_READ].split("\n") if not line.startswith("# "))
    return _PLUMBING.sub("", _LEADING_CHANGE_OF_FOLDER.sub("", "\n".join(lines)))


def first_folder(command: str) -> str:
    """Return the folder of a shell command's leading `cd`, which `essence` leaves out, or an empty string."""
    change = _LEADING_CHANGE_OF_FOLDER.match(command.strip())
    return change[1].strip("'\"") if change else ""


def as_one_line(command: str) -> str:
    """Return a shell command on one line, for display.

    The body of a here-document that fills a file is left out. A commit message comes straight after its flag, so that
    it is still seen when the line is shortened.
    """
    joined = re.sub(r"""\\\n|(?<=")\$\(cat <<'?\w+'?\n""", "", command)
    joined = _QUOTED_OR_HERE.sub(lambda match: f"<<…{match['line']}" if _writes_a_file(match) else match[0], joined)
    return re.sub(r"(?<=[^\s|&;{(])[ \t]*\n", "; ", joined)


def _writes_a_file(match: re.Match[str]) -> bool:
    """Return whether a match is a here-document that only fills a file, whose body would hide the commands after it."""
    before = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    return bool(match["end"]) and "cat " in before and ">" in before + match["line"]


def only_shows_files(command: str) -> bool:
    """Return whether a shell command only shows files, so that any error message in its output is merely quoted."""
    steps = _steps(command)
    programs = set(map(_program, steps)) - _PREPARATIONS
    return bool(programs) and programs <= _VIEWERS and not any(">" in step for step in steps)


def only_looks(command: str) -> bool:
    """Return whether a shell command only views or lists things, and so changes nothing and tests nothing."""
    return set(map(_program, _steps(command))) <= _VIEWERS | _PREPARATIONS | _LISTERS and not files_written(command)


def ends_by_showing(command: str) -> bool:
    """Return whether a shell command ends by printing a file or a diff, so its last lines do not say how it went."""
    return any(files_read(step) or _program(step) in ("git diff", "git show") for step in _steps(command)[-1:])


def hides_status(command: str) -> bool:
    """Return whether one program in a shell command can fail while the command as a whole exits with 0."""
    return re.search(r"[|;\n]|(?<![&>])&(?![&>])", _QUOTED_OR_HERE.sub("", command.strip())) is not None


def sets_variables(command: str) -> bool:
    """Return whether a shell command sets an environment variable, as `CI=1 make test` does."""
    return _SETS_A_VARIABLE.search(command) is not None


def publishes(command: str) -> bool:
    """Return whether a shell command commits, pushes, merges, tags, or creates a branch or a pull request."""
    return _PUBLISHES.search(command) is not None


def files_read(command: str) -> list[str]:
    """Return the paths of the files that a shell command prints, whatever else it does."""
    reads = (step.partition(">")[0] for step in _steps(command) if _program(step) in _PRINTERS)
    return [path for step in reads for path in _NAMED_FILE.findall(step)]


def files_written(command: str) -> list[str]:
    """Return the paths that a shell command writes by redirecting `cat`, `echo` or `printf`."""
    steps = simple_commands(command) if ">" in command else []
    return [path for step in steps if step.program in WRITERS for path in step.writes_to]


@lru_cache(maxsize=256)
def _steps(command: str) -> tuple[str, ...]:
    """Split a command line into the texts of its simple commands, without quoted text or here-document bodies."""
    bare = _ERRORS_REDIRECTED.sub("", _QUOTED_OR_HERE.sub(lambda match: match["line"] or "''", command))
    return tuple(filter(None, map(str.strip, _STEP.split(bare))))


def _program(step: str) -> str:
    """Return the program that a simple command runs, with the subcommand for git.

    A viewer that is told to change files, as in `sed -i`, is returned with that flag, so that it counts as no viewer.
    """
    step = step.removeprefix("command ").removeprefix("rtk ")
    if changing := _CHANGES_FILES.match(step):
        return changing[0]
    match = _PROGRAM.match(step)
    return "" if match is None else f"git {match[1]}" if match[1] else match[0]
