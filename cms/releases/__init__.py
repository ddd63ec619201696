"""Reading releases: their entries as one caller sees them, and what stands in their way."""
