"""What people watch while a network trains."""
