"""The node editor: palette, canvas, inspector and summary."""
