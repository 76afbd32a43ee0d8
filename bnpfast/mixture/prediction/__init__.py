"""How well a fit predicts rows, and rows simulated from it."""
