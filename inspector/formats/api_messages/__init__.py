"""This package reads and writes plain message lists, as OpenAI's and Anthropic's APIs take them.

The two formats share one reader and one writer, as they wrap their messages alike and plain text is the same in both.
"""
