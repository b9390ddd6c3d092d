"""The Results page: whether a run is any good."""
