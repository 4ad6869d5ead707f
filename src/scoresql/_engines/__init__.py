"""From SQL text to rows. `connect` gives a `Session` on whatever the user calls a database."""
