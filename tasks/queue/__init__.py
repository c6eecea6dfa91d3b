"""Which tasks are due, which workers are alive, and how one starts the other."""
