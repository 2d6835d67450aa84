"""Work that starts by itself: when, within which bounds, and what came of it."""
