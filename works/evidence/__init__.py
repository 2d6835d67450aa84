"""What shows that a Work is done: its checks, concerns, artifacts and diffs."""
