"""File readers, named corpora and generated text."""
