"""Help for whoever writes a scheme: a first draft, a JSON Schema, and an audit."""
