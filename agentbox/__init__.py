"""The gateway. It authenticates, validates, reads, and calls one action."""
