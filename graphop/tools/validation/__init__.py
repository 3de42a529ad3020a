"""What `graphop validate` checks: specs and graphs, their examples, and changes that break callers."""
