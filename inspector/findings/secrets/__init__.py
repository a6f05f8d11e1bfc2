"""Private. Keys and passwords in a session, found on this computer alone."""
