import os

import pytest


def require(present, reason):
    """CI provides it, so there a skip would hide something."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
