"""The params schema, the stages and the command line."""
