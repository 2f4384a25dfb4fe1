"""YAML to a validated `Scheme`. Every error has a file, a line and a suggestion.

`model` and `checks` are the keys, with a type for each kind of check. `yaml_file` reads them, and
`locations` keeps the line of every value. The `staff_` modules load the staff's own Python, and
record what it reads.
"""
