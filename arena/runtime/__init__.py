"""Child processes: the workers that play matches, and the process of each bot from a file."""
