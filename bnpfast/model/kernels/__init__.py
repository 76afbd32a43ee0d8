"""The families of a mixture's components."""
