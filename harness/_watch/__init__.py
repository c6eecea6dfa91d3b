"""How a process reads the store, and hears that it has changed."""
