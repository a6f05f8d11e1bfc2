"""This private package holds all that a user can do to a session, for the command line and the window alike.

A front end turns its flags or controls into a request, and shows the result. Nothing here uses Qt, parses arguments or
prints.
"""
