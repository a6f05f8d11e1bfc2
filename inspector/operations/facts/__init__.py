"""This package builds the results of the commands that only look at a session.

Each command has its own module, so that none pays for another's imports. The fields of each struct are the keys of the
JSON that the manual documents. Rows count from 1 in them.
"""
