"""The main window wires the features together, and gives them menus, a toolbar, a status bar and help."""
