"""A session for use elsewhere: as Markdown to read, or as the messages of an API request."""
