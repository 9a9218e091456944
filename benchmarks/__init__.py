"""Measurements of speed. Run each from the checkout, with `python -m`."""
