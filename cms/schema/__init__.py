"""What a site's content looks like, and which values fit it."""
