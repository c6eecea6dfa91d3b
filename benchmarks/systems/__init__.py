"""Each system's version of the workloads. Every one checks its own result."""
