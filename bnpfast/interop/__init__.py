"""Hands results to other libraries, each of which is imported on use."""
