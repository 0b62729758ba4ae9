"""Job records, lanes, progress and quotas. This package owns every Redis key."""
