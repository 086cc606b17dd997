"""Bots from files, in any language, each playing in a process of its own.

- `discovery` turns a file into entries. `ownership` decides which files are a bot's own, and
  `source` carries that decision to the workers.
- `launcher` starts a bot's process by asking a `fork_server` for one. `bot_process` is the parent's
  end of it, and `host` is the code in it that confines it and then runs the bot.
- `remote_agent` represents a bot in the match loop. A Python bot is sent pickles, and answers with
  `messages`. Any other is built by `programs`, and speaks the `line_protocol`.
- `seating` gives a referee the bots for each match.
"""
