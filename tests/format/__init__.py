"""A database of each stored format, which every later version must read."""
