"""Themed plots that every page draws with."""
