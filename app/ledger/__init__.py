"""The office's books: inquiries, bookings and reviews."""
