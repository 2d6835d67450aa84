"""The only package that speaks Git."""
