"""Git commands on a worktree's files. Those that could run an agent's filter run in the sandbox."""
