"""Installing packages and building environments. This alone uses the network."""
