"""The Insights page, and the recommended agent in the form for a new Work."""
