"""A sentence as its terms: its figures, identifiers, names and other words."""
