"""Random graphs and queries, answered by Gravel in several modes and by brute force."""
