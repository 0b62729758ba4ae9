"""`pas2 train`: the shipped judge, trained further on a team's own labels."""
