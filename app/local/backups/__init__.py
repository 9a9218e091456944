"""`sortroom backup` and `sortroom restore`: PostgreSQL's own tools, with guards against losing data."""
