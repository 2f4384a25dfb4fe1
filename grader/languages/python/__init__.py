"""Python submissions."""
