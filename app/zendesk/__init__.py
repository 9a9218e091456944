"""Zendesk: what it sends us."""
