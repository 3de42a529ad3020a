"""What a run needs from Python: feeds, streams, settings, errors and profiles."""
