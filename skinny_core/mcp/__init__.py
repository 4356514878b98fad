"""`skinny mcp`: editing and rendering as tools of the Model Context Protocol. Only `server` imports its SDK."""
