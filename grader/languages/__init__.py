"""Per language: prepare a submission, run its worker, inspect its source."""
