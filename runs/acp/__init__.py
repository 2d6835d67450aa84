"""Speaks the Agent Client Protocol with one agent process, and records what it says. It knows no database."""
