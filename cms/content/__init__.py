"""How items are stored and indexed, and what a change to them announces."""
