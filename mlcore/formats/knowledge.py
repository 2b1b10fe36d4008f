"""What the readers of knowledge bases give."""

from msgspec import Struct


class Entity(Struct, frozen=True, gc=False):
    """`name` is empty when the file gave only an id."""

    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    type: str = ""


class Triple(Struct, frozen=True, gc=False):
    head: Entity
    predicate: str
    tail: Entity
