"""The public ACP registry, from which a person can add further agents."""
