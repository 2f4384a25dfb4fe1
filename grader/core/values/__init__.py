"""Plain data: how it crosses a pipe, how it is compared and how it is shown."""
