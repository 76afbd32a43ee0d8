"""Infers how values were recorded: exactly, rounded, heaped or on a boundary."""
