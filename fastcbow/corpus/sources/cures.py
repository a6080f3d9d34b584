"""What errors about a source advise, for the command and for Python."""

IF_PLAIN = 'If it is plain text, say so with --format text (format="text" in Python)'
IF_WORDS = 'If it is prose, pass --tokenizer words (tokenizer="words" in Python)'
GROUP_BY = "if each row is an event, name its user's or order's column with --group-by (group_by= in Python)"
SEPARATOR = "if each row is a basket, name the sign between its items with --separator (separator= in Python)"
WALKS = "if each row is an edge of a graph, pass --walks (fastcbow.Walks in Python)"
AS_FILES = f"to read the files, give them as arguments (fastcbow.Files(paths) in Python). {IF_PLAIN}"
