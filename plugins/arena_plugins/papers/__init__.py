"""`arena reproduce`: the published experiments, run again."""
