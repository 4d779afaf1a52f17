"""Images on their way in and out: opening, pasting and exporting."""
