"""MaterialX graphs as kernels: one for each topology, with every value as data."""
