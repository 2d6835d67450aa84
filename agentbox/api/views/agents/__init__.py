"""The API routes for finding agents and models, and for their accounts."""
