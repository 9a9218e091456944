"""Labelled mail, and the commands that measure the readers on it. Not part of the wheel."""
