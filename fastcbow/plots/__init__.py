"""Arrays and labels in, figures out. They need the `plot` extra."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install 'fastcbow[plot]'") from error
