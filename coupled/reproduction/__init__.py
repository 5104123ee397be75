"""The experiments of the paper, and how they are scored."""
