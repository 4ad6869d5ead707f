"""Files as sources: finding them, and settling the layout and the types of those in CSV."""
