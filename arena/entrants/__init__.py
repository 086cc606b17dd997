"""From a name, a file or a class to a game or an agent whose options and version are settled.

`registry` finds the plugins, and `sources` loads a class in any process. `games` and `agents`
check a choice of options. `versions` tells versions apart, by the `digests` of their `files`.
"""
