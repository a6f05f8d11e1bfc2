"""Starts Qt and puts the window together with its features."""
