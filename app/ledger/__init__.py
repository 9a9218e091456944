"""The office's books: inquiries, bookings, balances and tasks, and the tables of its records."""
