"""A job, its results on disk, and its report."""
