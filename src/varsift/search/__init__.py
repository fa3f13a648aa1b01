"""The searches. They see only arrays and indices, and never print."""
