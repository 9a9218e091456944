"""What leaves the office about one client: the schedule, the sheets for the court, and the originals."""
