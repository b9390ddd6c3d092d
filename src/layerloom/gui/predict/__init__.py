"""The Predict page: asking a trained network."""
