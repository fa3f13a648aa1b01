"""What the functions return. Each result is immutable, and reaches its views lazily."""
