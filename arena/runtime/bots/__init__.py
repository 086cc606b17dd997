"""Agents from files, each playing in a process of its own.

A `fork_server` forks a process for each bot in each match, and only the `host` code in that process
imports the bot. `bot_process` is the parent's end of it. `remote_agent` represents the bot in the
match loop, and `discovery` finds out what a file defines.
"""
