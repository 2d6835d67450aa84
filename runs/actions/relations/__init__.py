"""Actions on how Works relate: dependencies, Portfolios, splits, and the choice among candidates."""
