"""From a student's files to compiled modules: finding, parsing and repairing them."""
