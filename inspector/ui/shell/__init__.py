"""The main window: its pages, actions and settings, and the opening of sessions."""
