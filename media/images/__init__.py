"""Reading and transforming images."""
