"""The job engine against its peers, on the same servers and in the same run."""
