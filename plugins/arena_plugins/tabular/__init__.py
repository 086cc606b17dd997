"""Learners that keep their values in tables, and the solvers that they use."""
