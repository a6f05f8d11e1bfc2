"""This package converts a session for use elsewhere: to Markdown, to an API request, or for another agent."""
