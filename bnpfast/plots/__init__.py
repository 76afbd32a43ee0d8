"""Plots. Importing this package imports matplotlib, so the rest of bnpfast does it on use."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("plots need matplotlib; install it, or bnpfast's [plot] extra") from error
