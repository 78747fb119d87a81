"""Figures: `charts` describes them as plain data, and `painter` draws them in another process."""
