"""The loop around a learner's Trainer: time, progress, checkpoints and the learning curve."""

from arena.training.run import Trained, train

__all__ = ["Trained", "train"]
