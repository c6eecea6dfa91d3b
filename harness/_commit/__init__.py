"""How a change is stored: in a batch with others, or under its family's lock."""
