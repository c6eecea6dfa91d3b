"""Servers and fault rigs that the tests share."""
