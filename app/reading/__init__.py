"""Text and inquiries in, a reading out: kind, figures, match and decision. No I/O."""
