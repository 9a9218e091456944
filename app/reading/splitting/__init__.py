"""Tell the letters in one file apart."""
