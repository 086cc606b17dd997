"""From names to stored matches.

`playing` and `comparisons` are what users call. They check `drafts`, which a `file` may describe,
and the `runner` plays what a stored tournament lacks.
"""
