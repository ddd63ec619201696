"""Where uploads are stored, and the limits on them."""
