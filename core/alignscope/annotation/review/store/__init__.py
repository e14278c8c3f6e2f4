"""The SQLite file that holds a corpus's reviews."""
