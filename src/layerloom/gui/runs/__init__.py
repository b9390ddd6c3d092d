"""Training in the window: its thread, its controls, its settings and the list of runs."""
