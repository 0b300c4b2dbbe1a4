"""A real cluster on loopback, for `make cluster-demo`, the tests and the benchmark."""
