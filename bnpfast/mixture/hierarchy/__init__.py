"""Answers that only a hierarchy has."""
