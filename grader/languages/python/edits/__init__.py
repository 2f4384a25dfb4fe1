"""Changed copies of Python source."""
