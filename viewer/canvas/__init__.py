"""The picture on screen: asking the engine for it, and painting what is at hand."""
