"""`sortroom demo`: a throwaway Sortroom that is sent a morning's post over its own webhooks."""
