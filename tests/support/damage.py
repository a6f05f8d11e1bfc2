"""Damage a session at random, then do with it everything that a user can."""

import copy
import json
import sqlite3
from contextlib import closing, suppress

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from inspector.context.receipts import receipt
from inspector.document.library import age, fullness
from inspector.files import records
from inspector.files.source import Source
from inspector.formats.discovery import CandidateFile, listings
from inspector.formats.registry import format_named, sessions_in
from inspector.model.errors import InspectorError
from inspector.operations.delivery.exporting import ENDINGS
from inspector.text.headlines import headline, speaker
from tests.support.built import BUILT, edit
from tests.support.opening import export, opened, restore_cut, save

# Stand-ins for what JSON can spell but `json.dumps` cannot.
_SPELLED = {"<huge>": "1e999", "<long>": "9" * 5000, **{f"<{n}>": "[" * n + "]" * n for n in (90, 195, 400, 960, 5000)}}
_ODD = [
    *(None, True, False, 0, 1, -1, 0.5, 2**31, 2**44, 2**63, -(2**63) - 1, 10**30, 10**400, 1e300),
    *(float("nan"), float("-inf"), "", " ", "7", "\0", "\ud83d", "a\udc00b", "../..", "*", "x" * 5000, *_SPELLED),
    *('{"a":' * 900 + "1" + "}" * 900, '{"a":NaN,"path":"\\ud800"}', '{"a":' + "9" * 5000 + "}"),
    *([], {}, [None], [[]], [{}], [1], ["a"], {"type": []}, {"type": "text"}, {"\ud800": 1}, [{"type": {}}]),
]


def seeds(folder):
    """Every built session, and copies saved after edits, which hold our own notes."""
    for name, write in BUILT.items():
        if name != "claude-code/demo":
            write(path := folder / name.replace("/", "-"))
            yield name, path
            yield from saved_copies(name, path, folder)


def saved_copies(name, path, folder):
    document = opened(path, next((each.address.session for each in sessions_in(path)), None))
    if not document.session.traits.cannot_save:
        edit(document)
        for keep in (True, False):
            yield (
                f"{name}/{'saved' if keep else 'left-out'}",
                save(document.loaded, document.context, folder, keep).address.path,
            )


def damage(original, path, random):
    """Write a damaged copy of `original` at `path`."""
    data = original.read_bytes()
    if random.random() < 0.12:
        path.write_bytes(_bytes(data, random))
    elif data.startswith(b"SQLite"):
        path.write_bytes(data)
        _database(path, random)
    else:
        source, values = Source(original), []
        for line, _, _ in source.lines():
            with suppress(records.DamagedRecordError):
                values.append(records.parse(line))
        for _ in range(random.choice((1, 1, 2, 4, 12, 40))):
            _mutate(values, random)
        path.write_text("".join(_spell(value) + "\n" for value in ([values] if source.was_array else values)))


def _spell(value):
    text = json.dumps(value)
    for name, spelling in _SPELLED.items():
        text = text.replace(f'"{name}"', spelling)
    return text


def _bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice((1, 2, 10, 60))):
        at, length = random.randrange(len(data) + 1), random.choice((1, 1, 4, 200))
        other = random.randrange(len(data) + 1)
        new = random.choice((random.randbytes(length), bytes(length), data[other : other + length], b"\n", b""))
        data[at : at + random.choice((0, len(new), length))] = new
    return data[: random.randrange(len(data) + 1)] if random.random() < 0.2 else data


def _places(value, route=()):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        here = (*route, key if isinstance(key, str) else "")[-3:]
        yield here, value, key
        yield from _places(value[key], here)


def _mutate(values, random):
    """Each kind of field is as likely as any other, so that rare records get their share."""
    by_route = {}
    for route, holder, key in _places(values):
        by_route.setdefault(route, []).append((holder, key))
    if not by_route:
        return
    everywhere = list(by_route.values())
    alike = by_route[("",)] if ("",) in by_route and random.random() < 0.15 else random.choice(everywhere)
    (holder, key), way = random.choice(alike), random.randrange(10)
    if way < 4:
        holder[key] = copy.deepcopy(random.choice(_ODD))
    elif way == 4:
        del holder[key]
    elif way == 5 and isinstance(holder, list):
        holder.insert(random.randrange(len(holder) + 1), copy.deepcopy(holder[key]))
    elif way == 6 and isinstance(holder, list):
        holder.insert(random.randrange(len(holder)), holder.pop(key))
    elif way == 7 and isinstance(holder[key], str):
        # A text of the same length is most often another id, which makes links that loop or cross.
        texts = [text for places in everywhere for at, name in places if isinstance(text := at[name], str)]
        holder[key] = random.choice([text for text in texts if len(text) == len(holder[key])])
    else:
        other, name = random.choice(alike if way < 9 else random.choice(everywhere))
        holder[key] = copy.deepcopy(other[name])


def _database(path, random):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        # A real schema's checks would turn the damage away.
        connection.executescript("PRAGMA synchronous=OFF; PRAGMA ignore_check_constraints=ON")
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        for _ in range(random.choice((1, 2, 6, 20))):
            with suppress(sqlite3.Error, OverflowError, RecursionError, UnicodeEncodeError):
                _change_row(connection, random.choice(tables), random)


def _change_row(connection, table, random):
    cursor = connection.execute(f'SELECT rowid, * FROM "{table}"')
    names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    if not rows:
        return
    row, at, way = random.choice(rows), random.randrange(1, len(names)), random.random()
    documents = [at for at, cell in enumerate(row) if str(cell).startswith(('{"', "[{"))]
    if way < 0.02:
        connection.execute(f'ALTER TABLE "{table}" DROP COLUMN "{names[at]}"')
        return
    if way < 0.1:
        connection.execute(f'DELETE FROM "{table}" WHERE rowid = ?', row[:1])
        return
    value = random.choice(rows)[at] if way < 0.25 else random.choice([*_ODD, b"\xff\0", b"{}"])
    if way > 0.6 and documents:
        with suppress(ValueError, RecursionError):
            at = random.choice(documents)
            _mutate(value := json.loads(row[at]), random)
    value = _spell(value) if isinstance(value, list | dict) else _SPELLED.get(value, value)
    connection.execute(f'UPDATE "{table}" SET "{names[at]}" = ? WHERE rowid = ?', (value, row[0]))


def use(path, folder, random):
    """Raises whatever escapes that is not our own error. Returns how many sessions opened."""
    for listing in listings(CandidateFile(path, None, 0, path.stat().st_size)):
        fullness(listing), age(listing)
    documents = []
    with suppress(InspectorError):
        for session in [listing.address.session for listing in sessions_in(path)][:2] or [None]:
            documents.append(opened(path, session))
    for document in documents:
        _look(document)
        _edit(document, random)
        with suppress(InspectorError):
            save(document.loaded, document.context, folder, random.random() < 0.6).address.path.unlink()
        with suppress(InspectorError):
            export(document, random.choice(list(ENDINGS))).text().encode()
    return len(documents)


def _look(document):
    """A session that opened can be shown in full, so not even our own error may come of this."""
    session, context = document.session, document.context
    document.loaded.ledger.prepare()
    subagent = format_named(session.format).subagent
    for row, message in enumerate(session.messages):
        (speaker(message) + headline(message, session.content(row), session.project)).encode()
        session.store.raw(message)
        if subagent:
            with suppress(InspectorError):
                subagent(session, row)
    for cut in context.cuts.values():
        receipt(context, cut)
    assert context.total >= 0 and document.window.size > 0


def _edit(document, random):
    for make in random.sample((snip_range, snip_range, clear_rows, restore_cut), 2):
        context = document.context
        with suppress(InspectorError):
            if make is restore_cut and context.cuts:
                document.apply(restore_cut(context, random.choice(list(context.cuts))))
            elif make is not restore_cut and (rows := context.sent.tolist()):
                document.apply(make(context, rows[(at := random.randrange(len(rows))) : at + random.randint(1, 6)]))
