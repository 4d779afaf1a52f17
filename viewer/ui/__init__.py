"""Every feature builds its interface from these parts: commands, dialogs, widgets and the theme."""
