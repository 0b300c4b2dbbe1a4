"""Evidence recall on six public data sets. docs/accuracy.md has the method and the figures."""
