"""Reads standings from the database and formats them: leaderboards, cross tables and suites."""
