"""Finds one bot for each person in a folder or an archive, without running any of their code.

- `exports` groups files by person, and `unpacking` opens their `archives` and `notebooks`.
- `main_file` picks the bot among a person's files, and `finding` puts these steps together.
- `roster` matches the submissions to a class list.
"""

from arena.entrants.submissions.finding import Submission, find_submissions, is_collection

__all__ = ["Submission", "find_submissions", "is_collection"]
