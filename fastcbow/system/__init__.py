"""What any program needs of its machine: files, the stored container, cores and memory, progress, signals."""
