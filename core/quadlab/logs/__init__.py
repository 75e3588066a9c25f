"""Flight logs: reading them, and measuring the rate loops' plant. docs/logs.md describes the method."""
