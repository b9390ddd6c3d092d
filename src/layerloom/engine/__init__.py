"""Ops, their gradients, and the plan that runs them."""
