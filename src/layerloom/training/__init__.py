"""The trainer, its settings and its records, and the trained model."""
