"""GitHub, through the user's own `gh`: issues in, and pull requests out."""
