"""Saved files: one .npz of plain arrays and a JSON description, with no pickles."""
