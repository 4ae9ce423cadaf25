"""The foreground tracker of Doulamis and Doulamis (2012), on the same selector and solver as adaptation."""
