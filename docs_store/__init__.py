"""Documents and the transcript: history, deltas and forks. Internal: import from `perdure`."""
