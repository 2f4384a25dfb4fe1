"""From automatic marks to final ones: manual marks, lateness, overrides and comments."""
