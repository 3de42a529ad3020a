"""Turns GraphEngine's REG_OP headers into specs, and specs into headers."""
