"""How much memory the worker and the web process take, at their worst."""
