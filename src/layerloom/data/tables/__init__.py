"""From a file of any table format to a `Table`."""
