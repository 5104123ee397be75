"""Altair charts that the notebooks, the report and the dashboard share."""
