"""Speed and size beside peers. docs/benchmarks.md gives the method."""
