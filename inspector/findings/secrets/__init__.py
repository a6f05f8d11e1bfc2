"""This private package finds keys and passwords in a session, without using the network."""
