"""YAML to a validated `Scheme`. Every error has a file, a line and a suggestion."""
