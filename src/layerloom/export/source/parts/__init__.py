"""Functions and classes that generated modules copy, word for word, when they need them.

The app reads these files as text and never imports them.
"""
