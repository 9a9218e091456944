"""The inquiry list: reading it as it was saved, and storing its rows."""
