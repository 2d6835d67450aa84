"""The interfaces: the pages, API, CLI and MCP server, which validate a request and call one action."""
