"""CrispZoom's window and command line."""
