"""The phrases that the rules and the matcher know. Those for kinds and totals are frozen."""
