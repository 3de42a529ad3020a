"""Times graphop beside its peers: `python -m benchmarks --help`. See case.py for how to add a case."""
