"""Plots. They take arrays, estimates and data, and know nothing of the models that made them.

Importing this package imports matplotlib, so the rest of bnpfast does it on use.
"""

from bnpfast._base.extras import require

require("matplotlib", extra="plot")
