"""Brings images in and takes them out: it opens, pastes, reloads, exports and runs batches."""
