import re
from logging import LogRecord

_SECRET = re.compile(r"/(setup|join|reset)/[^/\s]+")


def without_secrets(record: LogRecord) -> bool:
    """Django names the path of a request that fails, and some paths sign a person in."""
    record.msg, record.args = _SECRET.sub(r"/\1/…", record.getMessage()), ()
    vars(record).pop("request", None)
    return True
