"""Runs a Project's commands in a worktree, within its limits, and explains their failures."""
