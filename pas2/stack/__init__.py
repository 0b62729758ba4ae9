"""Running Redis, workers and Flower as child processes that never outlive their command."""
