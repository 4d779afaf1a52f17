"""Enlarges many files in one go, for the command and the window alike. A plan is made first, and then run."""
