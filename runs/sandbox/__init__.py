"""Starts every agent, setup command and check: under bubblewrap, or without it under a watchdog."""
