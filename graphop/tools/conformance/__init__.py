"""Tests a kernel against its op's reference, on calls that are made up from the spec."""
