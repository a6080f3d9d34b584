"""`fastcbow bench`: whole jobs, each in a process of its own, timed side by side."""
