"""The parts that every feature builds its interface from: commands, dialogs, widgets and the theme."""
