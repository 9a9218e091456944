"""Records from large documents, each with its page and quote."""
