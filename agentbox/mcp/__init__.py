"""The MCP server: a thin client of the API, with a controller's rights."""
