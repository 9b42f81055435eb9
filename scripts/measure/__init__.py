"""Programs that produce the figures in docs/performance.md."""
