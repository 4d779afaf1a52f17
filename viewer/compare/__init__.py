"""The side panel: the same spot under every method, with scores against a reference."""
