"""The work to time, one module for each family of ops. Every module here is loaded."""
