"""Opening data, and the page that shows it."""
