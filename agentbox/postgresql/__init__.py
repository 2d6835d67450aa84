"""PostgreSQL as the engine for the records. Only `address` can be imported without the `postgresql` extra."""
