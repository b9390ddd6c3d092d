"""Taking a trained model out of the window, and bringing weights in."""
