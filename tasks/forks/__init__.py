"""Inspecting, forking and comparing runs."""
