"""Users and their sessions, API tokens, and the record of who changed what."""
