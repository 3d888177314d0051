"""Runs the openCypher Technology Compatibility Kit against the `gravel` package."""
