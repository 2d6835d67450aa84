"""Builds merge commits without a checkout, and lands them on the target branch."""
