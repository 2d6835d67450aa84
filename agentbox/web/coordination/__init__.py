"""The pages about many Works at once: the queue, Portfolios, direct edits and releases."""
