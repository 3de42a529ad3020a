"""What is generated from specs and from the file formats: the op reference, type stubs and JSON Schema."""
