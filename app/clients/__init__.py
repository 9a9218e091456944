"""One client's debts, gathered from the ledger: the file, the schedule, reminders and the tally."""
