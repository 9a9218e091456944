"""A service bureau's database, and how long each page, list, import and export takes in it."""
