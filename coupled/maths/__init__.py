"""Plain functions on arrays, which know nothing of text, files or charts."""
