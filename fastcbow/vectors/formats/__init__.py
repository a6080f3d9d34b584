"""The formats of vector files, a module for each. `loading` and `saving` choose between them."""
