"""A project and its runs, and the .loom file that holds them."""
