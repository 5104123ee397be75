"""Tagging words: the CRF, the tagger, its files and its scores."""
