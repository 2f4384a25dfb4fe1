"""Results as HTML, CSV and terminal text. Whatever a student wrote stays text in all of them."""
