"""The networks, as torch modules that read like the papers, and the files that hold their weights."""
