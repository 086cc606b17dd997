"""Standings from the store, as users get them: of a board, head to head, or over a suite."""
