"""The `rednines` command."""
