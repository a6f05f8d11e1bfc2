"""This private package derives each row's state and tokens from a session and its edits. All views read the result."""
