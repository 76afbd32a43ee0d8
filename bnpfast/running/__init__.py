"""The one runner, for every model: how long chains run, where, and what is kept of them."""
