"""The kinds of check, one to a module, and what they share."""
