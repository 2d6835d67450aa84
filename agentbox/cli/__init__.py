"""The `agentbox` command. Django is loaded inside each command, so that `--help` needs no home."""
