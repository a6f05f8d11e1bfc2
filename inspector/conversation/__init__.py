"""A session for use elsewhere: as Markdown to read, as the messages of an API request, or for another agent."""
