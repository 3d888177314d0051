"""Gravel beside NeuG, Ladybug and DuckDB; docs/benchmarks.md gives the method."""
