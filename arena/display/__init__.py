"""Formats tables, plots and progress for a terminal, for files and for other programs."""
