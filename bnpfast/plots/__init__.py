"""Plots. Importing this package imports matplotlib, so the rest of bnpfast does it on use."""

from bnpfast._base.extras import require

require("matplotlib", extra="plot")
