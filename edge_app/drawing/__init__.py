"""Pictures of what the pipeline found."""
