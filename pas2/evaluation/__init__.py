"""Measuring a judge on labelled answers, and fitting its threshold to them."""
