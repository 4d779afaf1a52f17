"""Comparing methods against a reference. The side panel, `compare` and `eval` all get their numbers here."""
