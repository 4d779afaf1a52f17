"""The shipped checkpoints, installed as `engine.weights`."""
