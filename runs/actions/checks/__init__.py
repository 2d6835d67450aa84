"""Actions on a Work's evidence: run or waive a check, accept a failure, or send it back to the Executor."""
