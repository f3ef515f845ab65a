"""The published tables and charts, redone."""
