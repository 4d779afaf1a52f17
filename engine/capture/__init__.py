"""Reading the screen. What is read stays in memory."""
