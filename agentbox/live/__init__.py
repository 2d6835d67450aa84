"""Live updates over WebSockets. They follow files and the ledger, so there is no channel layer to lose them."""
