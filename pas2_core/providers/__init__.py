"""Calls models: an adapter for each provider, behind one retry loop."""
