"""Sortroom reads creditors' replies for a debt-advice office and books what is owed."""
