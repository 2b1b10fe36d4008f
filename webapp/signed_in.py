"""Django's sessions and accounts, with the two queries of every request prepared."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotator.services.store.prepared import prepared

_sessions = prepared(lambda key, now: Session.objects.filter(session_key=key, expire_date__gt=now))
_users = prepared(lambda pk: User.objects.filter(pk=pk, is_active=True))


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        found = _sessions(self.session_key, timezone.now()) if self.session_key else []
        return self.decode(found[0].session_data) if found else super().load()


class Accounts(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_users(user_id)), None)
