"""The answers that only the paper's way of sharing has."""
