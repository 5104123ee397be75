"""The Panel app: state, views and server apart."""
