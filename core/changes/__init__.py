"""Changing the user's variables: planned, previewed, journalled and undoable."""
