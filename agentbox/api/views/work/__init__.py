"""The API routes under works/."""
