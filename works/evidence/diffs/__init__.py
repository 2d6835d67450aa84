"""A Work's changes as a person reviews them: which commits to compare, and each file's patch."""
