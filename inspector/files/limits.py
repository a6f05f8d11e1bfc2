"""Limits far above what real sessions need, so that a hostile or broken file fails quickly. See docs/limits.md."""

MIB = 1024 * 1024
FILE_BYTES = 32 * 1024 * MIB
"""Of a log. Of a database only one session is read, so its size does not matter."""
LINE_BYTES = 128 * MIB
"""A longer line is skipped with a warning."""
DOCUMENT_BYTES = 512 * MIB
"""A file that is one JSON document, or pretty-printed, has to be parsed whole."""
VALUES = 20_000_000
"""In one line or document, counted by its commas and opening brackets. Parsed, each takes up to 100 bytes."""
NESTING = 200
"""Well within Python's recursion limit, so that any code may walk a record."""
UNPACKED_BYTES = 8192 * MIB
"""After decompressing or transcoding."""
UNPACKED_FREELY, UNPACKED_RATIO = 256 * MIB, 100
"""Beyond the first, a file may only unpack to so many times its own bytes."""
SPARE_DISK_BYTES = 256 * MIB
"""Unpacking stops rather than leave less than this in the temporary folder."""
LINES_FREELY, BYTES_PER_LINE = 200_000, 24
"""Beyond the first, lines must be this long on average. The shortest message has 28 bytes."""
DAMAGED_LINES = 50_000
PROBLEMS = 200
"""Further warnings are only counted."""
