"""The speed benchmark: our engine beside stock PyTorch Geometric and GraKeL."""
