"""The main window, and its menus, toolbar, status bar and help. It wires the features together."""
