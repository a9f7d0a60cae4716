"""The live panel, its own window, and the tray."""
