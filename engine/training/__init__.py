"""Training: where the pairs come from, the loop, and the recipes of the shipped weights."""
