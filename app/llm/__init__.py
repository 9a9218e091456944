"""Language models behind one budget that all workers share. A limit delays a job and never fails it."""
