"""The Jobs that deliver a finished Work: merge, pull request and release."""
