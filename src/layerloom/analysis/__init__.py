"""Is the model any good, and why: scores, baselines and importance."""
