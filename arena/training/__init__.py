"""Drives a learner's `Trainer`, and keeps its time, progress, checkpoints and learning curve."""

from arena.training.run import Trained, train

__all__ = ["Trained", "train"]
