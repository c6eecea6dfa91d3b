"""Removing what has ended: what may go, how it goes, and the batches in which it does."""
