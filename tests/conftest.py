import os

# These build and install the package, so they run only when named: `make test-install`.
collect_ignore = ["packaging"]

# Plots must not open windows, here or in subprocesses.
os.environ["MPLBACKEND"] = "Agg"
