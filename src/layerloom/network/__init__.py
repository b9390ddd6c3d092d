"""The user's graph of layers: nodes, edits, blocks, shape check, layout and templates."""
