"""Saving, opening and recovering projects in the window."""
