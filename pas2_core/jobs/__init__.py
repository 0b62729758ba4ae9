"""Jobs in Redis. This package owns every key; docs/operations.md lists them."""
