"""The tables, their rows as records, and the one statement that writes them."""
