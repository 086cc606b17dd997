"""Plays one match, in one process.

`match` is the loop. It logs rewards on a `scoresheet` and progress in `shared_state`, and returns a
`record`, from which `replay` rebuilds every position. `stepper` is for callers that choose the
actions themselves. `settings` and `conditions` say how matches are played, and which may be pooled.
"""
