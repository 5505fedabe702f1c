"""What a scenario may say: its schema, its registries, overrides and error messages."""
