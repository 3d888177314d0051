"""The seeded data sets: their schema, their generators and their files."""
