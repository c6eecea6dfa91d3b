"""The task state machine. Internal: import from `perdure`."""
