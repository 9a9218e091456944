"""What an operator sees and does: control, metrics and their routes."""
