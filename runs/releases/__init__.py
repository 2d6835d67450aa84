"""Releases: the freeze, the gate, the manifest, and what a person authorises."""
