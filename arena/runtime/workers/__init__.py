"""Plays matches in worker processes, on this machine or on a cluster.

`dispatch` feeds batches of jobs to a `local` or `cluster` pool. In either, a `supervisor` watches
each `worker` process, in which a `referee` makes the agents and runs the match loop.
"""
