"""Zendesk: what it sends us, and its API. Nothing here was tried against a live account."""
