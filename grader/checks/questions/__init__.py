"""`tests`: one question's tests, written in the scheme, and run among the work's own variables."""
