"""The browser itself: its process, contexts, tabs and network connections."""
