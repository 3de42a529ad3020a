"""The built-in op specs, one YAML file each, shipped as `graphop.specs`."""
