"""From texts and words to sparse matrices."""
