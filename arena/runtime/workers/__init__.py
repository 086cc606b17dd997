"""Plays matches in other processes.

`dispatch` hands batches of jobs to a pool, `local` or `cluster`. There a `supervisor` watches one
`worker` process, whose `referee` seats the agents and runs the match loop.
"""
