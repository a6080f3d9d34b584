"""Splitting and numbering text, and numbers to and from decimals."""
