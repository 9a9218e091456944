"""The job engine: states, claims, leases, retries, the poller and shutdown. It knows no kind of job."""
