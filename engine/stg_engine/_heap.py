"""Gives the working memory of bulk work back to the system."""

import ctypes

_WORTHWHILE_BYTES = 256 << 10

# glibc keeps what is freed between live blocks: after a bulk write, several times the graph itself.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_after(size_bytes: int) -> None:
    """Follows work on that many bytes of records. Small work leaves nothing worth the cost."""
    if _trim is not None and size_bytes >= _WORTHWHILE_BYTES:
        _trim(ctypes.c_size_t(0))
