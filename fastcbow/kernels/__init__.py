"""All compiled code. Arrays and numbers go in; nothing here checks bounds, prints or opens files."""
