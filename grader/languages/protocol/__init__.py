"""What crosses the pipe between the trusted process and any language's worker."""
