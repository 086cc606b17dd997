"""Plays matches in other processes.

`dispatch` hands batches to an executor, `local` or `cluster`. There a `supervisor` watches one
`worker` process, whose `referee` seats the agents and runs the match loop.
"""
