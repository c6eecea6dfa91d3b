"""What a process holds: its harness, and handles on conversations, tasks and submissions."""
