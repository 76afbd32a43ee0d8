"""Which rows belong together, and which clusters the groups share."""
