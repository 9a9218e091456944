"""Sortroom on one machine with nothing installed: a private PostgreSQL, `up` and the demo."""
