"""One match, in one process.

`match` is the loop. It keeps a `journal` and a `scoresheet`, and leaves a `record` to `replay`.
"""
