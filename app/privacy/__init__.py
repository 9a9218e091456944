"""Data protection: all that is held on a client, its erasure, and what expires."""
