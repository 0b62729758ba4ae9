"""Passages, records and tool results as readable units, and the best units for a claim."""
