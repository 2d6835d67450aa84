"""What executes: Jobs, their leases, the agents' sessions and the sandbox around them."""
