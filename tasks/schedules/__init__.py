"""Schedules: when they fire, how they are stored, and what a firing does."""
