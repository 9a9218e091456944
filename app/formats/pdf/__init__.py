"""PDFs: their pages, and what of their text layer shows."""
