"""The results of single tests: reading them, comparing two commits, and flaky tests and known failures."""
