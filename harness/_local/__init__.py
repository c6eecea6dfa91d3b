"""The Postgres server that perdure runs for a program that names no database."""
