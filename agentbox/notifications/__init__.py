"""Tells a person, through the Apprise addresses that they have set, when something needs them."""
