"""perdure beside its peers. `make bench ARGS=--help` lists the options.

To add a workload, write a function in `systems/` that takes a `Trial` and returns its figures,
and list it in `workloads.py`.
"""
