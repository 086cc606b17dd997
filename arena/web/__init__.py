"""The site's pages, and the commands that write them to folders."""

from arena.web.feedback_folders import feedback
from arena.web.static_site import report

__all__ = ["feedback", "report"]
