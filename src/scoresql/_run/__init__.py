"""Probing the data, choosing the plan, running, saving, and explaining a failure."""
