"""From a `Table` to a `Dataset`: roles, the check-up, the split and the encoder."""
