"""The job queue in Redis. This package owns every key, and keys.py lists them."""
