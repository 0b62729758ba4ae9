"""The HTTP API and the page that `pas2 serve` runs. It needs the `server` extra."""
