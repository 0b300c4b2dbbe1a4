"""The setting `database_url`, which may hold a password. Nothing here repeats one."""

import re

from stg_api import InvalidArgumentError

HIDDEN = "********"

# With a bare @ or / in a password, libpq takes the rest for a host, and names it in its errors.
_HOST = r"(\[[^]@\0]*\]|[^][:,/?@\0]*)(:\d*)?"
_SHAPE = re.compile(rf"postgres(ql)?://([^@/\0]*@)?{_HOST}(,{_HOST})*([/?][^@\0]*)?")
_AFTER_USER = re.compile(r"(://[^:]*:).+(?=@)", re.S)
_AS_PARAMETER = re.compile(r"(password\s*=).+", re.S | re.I)


def check(url: str) -> None:
    if url and not _SHAPE.fullmatch(url):
        raise InvalidArgumentError(
            "database_url must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, with any "
            "other @ written as %40, and a / in the password as %2F"
        )


def without_password(text: str) -> str:
    """Returns any text that may be such a URL, fit to be shown."""
    return _AS_PARAMETER.sub(rf"\1{HIDDEN}", _AFTER_USER.sub(rf"\1{HIDDEN}", text))


def has_password(text: str) -> bool:
    return without_password(text) != text
