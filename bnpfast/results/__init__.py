"""What every posterior is made of: draws, estimates, diagnostics and summaries."""
