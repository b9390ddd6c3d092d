"""From a file to arrays: readers, column kinds, splits, encoding and the check-up."""
