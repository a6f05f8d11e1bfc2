"""Private. From a file's bytes to its JSON records, whichever agent wrote it."""
