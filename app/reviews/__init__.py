"""The review desk: what waits for a person, their decisions, and what those teach."""
