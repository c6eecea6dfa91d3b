"""What the command line, the HTTP API and the console share. None of it needs task code."""
