"""This private package finds the waste, the small talk and the secrets in a context.

A finding only points at rows. `compaction.fix_findings` makes the edits that act on it.
"""
