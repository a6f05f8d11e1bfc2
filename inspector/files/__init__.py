"""This private package turns a file's bytes into JSON records, whichever agent wrote the file."""
