"""The rows of the queue, and the statements that change them."""
