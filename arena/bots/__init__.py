"""Agents from files, each playing in a process of its own.

A referee asks a `nursery` to fork a `player`, which alone imports the bot. `remote` stands in for
the bot in the match loop, and `discovery` finds out what a file defines without importing it.
"""
