"""The Work Core: what is meant and what was decided. It starts no agent and knows no queue."""
