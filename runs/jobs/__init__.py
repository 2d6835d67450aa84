"""What each kind of Job does. A module has `run`, and `recover` for a Job whose run broke off."""
