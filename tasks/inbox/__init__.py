"""Submissions: how they are accepted, queued and answered."""
