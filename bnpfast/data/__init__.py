"""From what users pass to what the core reads: checked, tabulated, transformed and cut in cells."""
