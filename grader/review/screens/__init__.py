"""What a marker sees. Each screen is HTML from the server, so that Jinja keeps all text as text."""
