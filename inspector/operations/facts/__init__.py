"""What the commands that only look at a session report, with a module for each so that none imports another's needs.

The fields of each struct are the keys of the JSON that the manual documents. Rows count from 1 in them.
"""
