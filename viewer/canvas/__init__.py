"""The picture on screen: asking the engine for it, painting what is at hand, and the pointer's part."""
