"""Watches a running Attempt for a reason to end it: a loop, a used-up quota or a person's request."""
