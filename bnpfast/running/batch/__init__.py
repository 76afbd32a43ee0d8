"""Many independent fits in one call."""
