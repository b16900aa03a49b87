"""What dead cells leave, and what later cells and the library learn from it."""
