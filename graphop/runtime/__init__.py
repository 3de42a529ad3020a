"""What a run needs from Python: runners, streams, settings, errors and profiles."""
