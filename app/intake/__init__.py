"""The ways in. Each verifies, stores and enqueues, and reads nothing."""
