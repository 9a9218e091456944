"""The reader that goes by phrases, layout and arithmetic."""
