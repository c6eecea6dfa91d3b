"""What the rest stands on: connections, tables and the codec. Internal: import from `perdure`."""
