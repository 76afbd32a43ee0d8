"""Cuts the line into cells, so that a chain can work on their counts."""
