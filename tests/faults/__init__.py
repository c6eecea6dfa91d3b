"""What holds when processes die, connections break and Postgres goes away."""
