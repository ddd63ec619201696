"""The read path in front of Django: admission, the process and shared caches, and single flight."""
