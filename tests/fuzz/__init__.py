"""Coverage-guided fuzzing of the readers, which `make fuzz` runs."""
