"""Results in, judgements out. Nothing here connects or draws."""
