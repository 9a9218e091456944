"""Who may do what."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID


class Role(StrEnum):
    CASEWORKER = "caseworker"
    ADMINISTRATOR = "administrator"


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    INTAKE = "intake"
    METRICS = "metrics"
    ADMIN = "admin"


_INCLUDES = {Scope.WRITE: {Scope.READ, Scope.INTAKE}, Scope.ADMIN: set(Scope)}


def allows(held: Iterable[Scope], needed: Scope) -> bool:
    return any(scope is needed or needed in _INCLUDES.get(scope, ()) for scope in held)


@dataclass(frozen=True)
class Person:
    """A user who is signed in."""

    id: UUID
    name: str
    is_administrator: bool
    has_password: bool
    has_second_factor: bool
    needs_second_factor: bool  # the office requires one, so all that they may do is set it up
    csrf_token: str = field(repr=False)

    @property
    def scopes(self) -> list[Scope]:
        return [Scope.ADMIN if self.is_administrator else Scope.WRITE]
