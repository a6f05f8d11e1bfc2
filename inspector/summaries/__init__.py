"""This private package summarises a range of rows, either with the built-in summariser or by asking a model."""
