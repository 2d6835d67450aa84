"""Actions that set an agent up: add it, install it, test it and sign it in."""
