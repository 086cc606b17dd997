"""Tables, plots and progress, for people and for other programs."""
