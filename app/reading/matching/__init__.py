"""Which inquiries a mail may answer, and the evidence."""
