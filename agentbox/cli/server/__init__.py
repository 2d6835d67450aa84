"""The commands that run and maintain a server. They open the home directly, and need no token."""
