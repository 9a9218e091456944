"""A sender's form letter, as people's decisions have shown it. The web process imports this."""
