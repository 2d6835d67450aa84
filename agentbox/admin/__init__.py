"""The auditor's view: every record, read-only."""
