"""A client's plan: what is offered, and each creditor's share of it."""
