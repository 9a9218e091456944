"""Tokens, passages, and the amounts, dates and accounts in them."""
