"""Other tools' vector files, read and written."""
