"""Decides which queued Jobs may run, and says why the others wait."""
