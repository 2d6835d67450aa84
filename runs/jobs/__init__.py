"""One module for each kind of Job, named after it, with `run`, and `recover` for a run that failed or was lost."""
