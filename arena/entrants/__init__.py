"""Turns a name, a file or a class into a game or an agent with checked options and a version.

- `registry` finds the installed plugins, and `sources` loads a class in any process.
- `games` and `agents` check the options that a user gave.
- `suites` and `sweeps` expand a spec that names several games or agents.
- `entrant` is an agent as a user asks for it; `entry` is one that is entered in a tournament.
- `versions` computes versions, from the `digests` of the `files` that belong to a game or bot.
- `submissions` finds the bots in a folder.
"""
