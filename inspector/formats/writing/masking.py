"""This module masks text, such as secrets, in a file that a writer has just filled.

The masks reach every text in the file, so no writer needs to know about them.
"""

import json
import re
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile

from inspector.files import database
from inspector.model.errors import SaveError
from inspector.model.masking import LONGEST_LABEL, Masks, masked

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_PLAIN_TEXT = (".md", ".txt")


def mask_file(path: Path, several: Sequence[Masks]) -> None:
    """Apply the masks in place to a SQLite database, a plain text file or the strings of a JSON file.

    All other bytes stay as they are.
    """
    if not any(several):
        return
    with path.open("rb") as file:
        is_database = file.read(6) == b"SQLite"
    if is_database:
        _mask_database(path, several)
    elif path.suffix in _PLAIN_TEXT:
        path.write_bytes(masked(path.read_bytes().decode("utf-8", "replace"), several).encode())
    else:
        with path.open("r+b") as file, TemporaryFile(dir=path.parent) as rewritten:
            rewritten.writelines(_masked_json(line, several) for line in file)
            rewritten.seek(0)
            file.seek(0)
            shutil.copyfileobj(rewritten, file)
            file.truncate()


def _masked_json(line: bytes, several: Sequence[Masks]) -> bytes:
    def masked_string(match: re.Match[bytes]) -> bytes:
        if not any(masks.may_be_in(match[0]) for masks in several):
            return match[0]
        text = json.loads(match[0], strict=False)
        before = line[max(0, match.start() - LONGEST_LABEL) : match.start() + 1].decode("utf-8", "replace")
        return match[0] if (new := masked(text, several, before)) == text else json.dumps(new).encode()

    return _STRING.sub(masked_string, line) if any(masks.may_be_in(line) for masks in several) else line


def _mask_database(path: Path, several: Sequence[Masks]) -> None:
    def masked_value(value: bytes) -> str | None:
        text = value.decode("utf-8", "replace")
        return new if (new := masked(text, several)) != text else None

    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.create_function("masked", 1, masked_value, deterministic=True)
        try:
            for table, column in database.quoted_columns(connection):
                new = f"masked(CAST({column} AS BLOB))"
                is_changed = f"CASE typeof({column}) WHEN 'text' THEN {new} END IS NOT NULL"
                connection.execute(f"UPDATE {table} SET {column} = {new} WHERE {is_changed}")
            # The old text would otherwise linger in unused pages.
            connection.execute("VACUUM")
        except sqlite3.Error as error:
            raise SaveError(f"Nothing was saved: {error}.") from error
