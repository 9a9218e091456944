"""Whatever leaves the system: written to the outbox with its cause, and sent by a job of its own."""
