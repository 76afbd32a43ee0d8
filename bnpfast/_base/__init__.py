"""Checks, limits and text that every other part uses."""
