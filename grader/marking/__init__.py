"""From a scheme to a plan, then one submission, then a class."""
