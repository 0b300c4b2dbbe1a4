"""What is measured. Each module has a class `Subject`, which runs in a process of its own.

A peer's module runs in that peer's environment, so it may import only the peer and the standard
library. Subjects give the same work the same method name.
"""
