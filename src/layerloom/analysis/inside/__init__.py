"""The mathematics behind the views of a network in training."""
