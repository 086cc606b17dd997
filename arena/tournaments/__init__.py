"""Plays tournaments and stores their matches.

Users call the functions in `playing` and `comparisons`. A new tournament, which a
`tournament_file` may describe, is first checked as one of the `drafts`, with its agents loaded by
the `entrant_loader`. A resumed one has `entrant_changes`. The `runner` then plays the matches
that its schedule asks for and the database lacks.
"""
