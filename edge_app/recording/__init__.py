"""Drives kept as MCAP files."""
