from django.db import models

from annotator.models.log import Logged, link, text
from annotator.models.schema import Predicate
from mlcore.errors import InputError

LONGEST_KEY = 2_000  # bytes, which PostgreSQL can index


def checked_key(key: str) -> str:
    if len(key) > LONGEST_KEY // 4 and len(key.encode()) > LONGEST_KEY:
        raise InputError(f"The id or mention “{key[:60]}…” is over {LONGEST_KEY:,} bytes long.")
    return key


class Entity(Logged):
    key = models.TextField(help_text="The id that files give it.")
    name = text()
    aliases = text(help_text="One to a line.")
    type = text()
    in_kb = models.BooleanField(db_default=False, help_text="Whether alignment looks for its names.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_entity_per_key")]

    def __str__(self) -> str:
        return self.name or self.key

    @property
    def alias_list(self) -> list[str]:
        return self.aliases.splitlines()


class Triple(Logged):
    class Origin(models.TextChoices):
        IMPORTED = "imported"
        ACCEPTED = "accepted", "accepted as a new fact"
        SEED = "seed", "a seed"
        BOOTSTRAPPED = "bootstrapped"

    head = link(Entity, index=True)
    predicate = link(Predicate)
    tail = link(Entity, index=True)
    origin = models.CharField(max_length=12, choices=Origin, db_default=Origin.IMPORTED.value)

    def __str__(self) -> str:
        return f"({self.head}, {self.predicate}, {self.tail})"
