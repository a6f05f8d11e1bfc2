"""This private package holds an open session with its edits: load, apply, undo, reload and recover. It uses no Qt."""
