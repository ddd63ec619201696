"""One function for each verb. Every entry point calls these, and they check rights themselves."""
