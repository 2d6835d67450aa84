"""The pages about many Works at once: the queue, Portfolios, Comparisons, direct edits and releases."""
