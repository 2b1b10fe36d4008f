"""A limit on guessing passwords. It is in the database, so that it holds for all web processes."""

from datetime import timedelta
from unicodedata import normalize

from django.db.models import Q
from django.utils import timezone

from annotator.models import LoginAttempt
from annotator.services.store import locks

WINDOW = timedelta(minutes=15)
PER_NAME_AND_ADDRESS = 10
# Higher, so that one stranger cannot easily lock out a user, or one user a whole office.
PER_NAME_OR_ADDRESS = 100


def _name(username: str) -> str:
    return normalize("NFKC", username).strip().casefold().replace("\0", "")[:150]


@locks.turn()
def admits(username: str, address: str) -> bool:
    """It counts the attempt before the password is checked, or many at once would all get through."""
    LoginAttempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    name, place = Q(username=_name(username)), Q(address=address)
    limits = (name & place, PER_NAME_AND_ADDRESS), (name, PER_NAME_OR_ADDRESS), (place, PER_NAME_OR_ADDRESS)
    if any(LoginAttempt.objects.filter(whose).count() >= most for whose, most in limits):
        return False
    LoginAttempt.objects.create(username=_name(username), address=address)
    return True


def succeeded(username: str, address: str) -> None:
    LoginAttempt.objects.filter(username=_name(username), address=address).delete()
