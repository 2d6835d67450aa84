"""Which of a Work's changed files define its tests and checks, and what those files say."""
