"""`sortroom users` and `sortroom tokens`: who may come in."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.api.accounts.model import Role, Scope
from app.cli.common import AsJson, err, local_time, operator, print_json, print_table, record, transaction

if TYPE_CHECKING:
    from app.api.accounts.tokens import Token
    from app.api.accounts.users import User

users_app = typer.Typer(help="Add, change and disable the people who may sign in.", no_args_is_help=True)
tokens_app = typer.Typer(help="Issue and revoke API tokens.", no_args_is_help=True)


def _ask_for_password() -> str:
    """Never an argument, which the shell's history and `ps` would show."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _print_users(users: "list[User]", as_json: bool) -> None:
    if as_json:
        print_json(*users)
        return
    rows = [
        (
            u.name,
            u.role,
            "disabled" if u.disabled else "active",
            local_time(u.signed_in_at),
            "yes" if u.has_second_factor else "no",
        )
        for u in users
    ]
    print_table(["User", "Role", "State", "Last signed in", "Second factor"], rows)


def _print_tokens(tokens: "list[Token]", as_json: bool) -> None:
    if as_json:
        print_json(*tokens)
        return
    rows = [(t.name, " ".join(t.scopes), local_time(t.used_at), local_time(t.revoked_at)) for t in tokens]
    print_table(["Token", "Scopes", "Last used", "Revoked"], rows)


def _change(name: str, action: str, as_json: bool, **wanted: Any) -> None:
    from app.api.accounts import audit, changes, users

    with transaction() as tx:
        before = users.named(tx, name)
        user = users.change(tx, before.id, **wanted)
        audit.record(
            tx, operator(), action, user.id, changes.between({"role": before.role}, {"role": user.role})
        )
    _print_users([user], as_json)


@users_app.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the users."""
    from app.api.accounts import users

    with transaction() as tx:
        _print_users(users.every(tx), as_json)


@users_app.command("add")
def add_user(name: str, role: Role = Role.CASEWORKER, as_json: AsJson = False) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from app.api.accounts import audit, changes, users

    users.checked_name(name)
    password = _ask_for_password()
    with transaction() as tx:
        user = users.add(tx, name, role, password)
        audit.record(tx, operator(), "add_user", user.id, [changes.Change(field="role", new=role)])
    _print_users([user], as_json)


@users_app.command("password")
def set_password(name: str, as_json: AsJson = False) -> None:
    """Set a new password, which ends the user's sessions and lifts the throttle on their name."""
    _change(name, "set_password", as_json, password=_ask_for_password())


@users_app.command()
def reset_second_factor(name: str, as_json: AsJson = False) -> None:
    """Remove a user's second factor and recovery codes, and end their sessions. The password stays."""
    from app.api.accounts import users

    with transaction() as tx:
        user = users.reset_second_factor(tx, users.named(tx, name).id)
        record(tx, "reset_second_factor", user.id)
    _print_users([user], as_json)


@users_app.command("role")
def change_role(name: str, role: Role, as_json: AsJson = False) -> None:
    """Make a user a caseworker or an administrator."""
    _change(name, "change_role", as_json, role=role)


@users_app.command()
def disable(name: str, as_json: AsJson = False) -> None:
    """Sign a user out, and keep them out."""
    _change(name, "disable_user", as_json, disabled=True)


@users_app.command()
def enable(name: str, as_json: AsJson = False) -> None:
    """Let a disabled user sign in again."""
    _change(name, "enable_user", as_json, disabled=False)


@tokens_app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from app.api.accounts import tokens

    with transaction() as tx:
        _print_tokens(tokens.every(tx), as_json)


@tokens_app.command("add")
def add_token(
    name: str,
    scope: Annotated[list[Scope], typer.Option(help="What it may do. Repeat it for more.")],
    as_json: AsJson = False,
) -> None:
    """Issue a token, and print it this once."""
    from app.api.accounts import audit, changes, tokens

    with transaction() as tx:
        token = tokens.issue(tx, name, scope)
        audit.record(
            tx, operator(), "add_token", token.id, [changes.Change(field="scopes", new=[*token.scopes])]
        )
    if as_json:
        print_json(token)
    else:
        err.print("Copy the token now. It is not shown again.")
        print(token.secret)


@tokens_app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """Refuse a token from now on."""
    from app.api.accounts import tokens

    with transaction() as tx:
        token = tokens.revoke(tx, tokens.named(tx, name).id)
        record(tx, "revoke_token", token.id)
    _print_tokens([token], as_json)
