"""From frames, files and formulas to a design."""
