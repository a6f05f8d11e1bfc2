"""These size limits make a hostile or broken file fail quickly. They are far above what real sessions need.

docs/limits.md describes them for users.
"""

MIB = 1024 * 1024
FILE_BYTES = 32 * 1024 * MIB
"""A session file may be at most this large. A database has no limit, because only one session is read from it."""
LINE_BYTES = 128 * MIB
"""A line that is longer than this is skipped with a warning."""
DOCUMENT_BYTES = 512 * MIB
"""A file that is one JSON document, or is pretty-printed, may be at most this large, as it has to be parsed whole."""
VALUES = 20_000_000
"""One line or document may hold at most this many JSON values, counted by its commas and opening brackets.

Each value takes up to 100 bytes of memory once it is parsed.
"""
NESTING = 200
"""JSON may be nested at most this deep. That is well within Python's recursion limit, so any code may walk a record."""
UNPACKED_BYTES = 8192 * MIB
"""A file may be at most this large after it is decompressed or converted to UTF-8."""
UNPACKED_FREELY, UNPACKED_RATIO = 256 * MIB, 100
"""A compressed file may unpack to `UNPACKED_FREELY` bytes plus `UNPACKED_RATIO` times its compressed size."""
SPARE_DISK_BYTES = 256 * MIB
"""Unpacking stops when the temporary folder has less free space than this."""
LINES_FREELY, BYTES_PER_LINE = 200_000, 24
"""A file may have `LINES_FREELY` lines plus one for every `BYTES_PER_LINE` bytes. The shortest message has 28 bytes."""
DAMAGED_LINES = 50_000
PROBLEMS = 200
"""At most this many warnings about a file are listed. Further warnings are only counted."""
