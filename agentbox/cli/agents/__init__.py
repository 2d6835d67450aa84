"""The commands that install, configure, sign in and try agents."""
