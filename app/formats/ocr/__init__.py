"""Scans and photos, and how their words are recognised."""
