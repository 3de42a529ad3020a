"""The Cython interface for kernels, which `graphop.get_include` finds."""
