"""The public functions. Each checks its input, builds the design, searches, and wraps up."""
