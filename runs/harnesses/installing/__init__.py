"""Downloads and installs the agents' programs."""
