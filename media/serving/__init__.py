"""Answers requests for files and renditions."""
