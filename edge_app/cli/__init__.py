"""The `signtrack` command."""
