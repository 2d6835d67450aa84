"""Invites and removes people, and signs them in with one-time links. Only a link's hash is stored."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone

from agentbox.auth import names
from agentbox.auth.roles import ROLES, invited_person, role_of
from agentbox.auth.tokens import active_tokens, hash_of, owner, revoke_token
from agentbox.models import SignInLink
from works import ledger
from works.actor import FIRST_OWNER, Actor, Scope
from works.errors import Invalid

LINK_LIFETIME = timedelta(hours=24)
# The ledger's actions on a person after which their open streams close.
SIGNED_OUT, REMOVED = "signed_out", "removed"


def people() -> QuerySet[User]:
    """Everyone who has access or is invited, with the first owner first."""
    return User.objects.filter(is_active=True).order_by(Case(When(username=FIRST_OWNER, then=0), default=1), "pk")


def standing_of(person: User) -> str:
    if person.username == FIRST_OWNER:
        return "First owner"
    if person.last_login:
        return "Joined"
    return "Invited" if _valid_links().filter(person=person).exists() else "Invitation expired"


def create_sign_in_path() -> str:
    """A link for the first owner, which only a command on this machine may ask for."""
    return _new_link()


@transaction.atomic
def invite(*, name: str, role: str | None, actor: Actor) -> tuple[User, str]:
    """Return the person and a link's path, which replaces their unused one. Without `role`, a new one is an owner."""
    actor.require_owner("invite people")
    names.require_valid(name := names.normalised(name))
    if role not in (None, *ROLES):
        raise Invalid("role", "A person is an owner or a viewer.")
    inviter, person = invited_person(actor), _known_as(name)
    if person and person.username != name and person.is_active:
        raise Invalid("name", f"“{name}” is too like “{person.username}”. Use that name for them, or choose another.")
    if person and person.is_active:
        if role not in (None, role_of(person)):
            raise Invalid("role", f"{name} has the role {role_of(person)}. To change it, remove them first.")
        ledger.note(person, "link_created", actor, new={"name": name})
    else:
        person = person or User(username=name, is_staff=True, password=make_password(None))
        person.is_active, person.is_superuser, person.last_login = True, role != Scope.VIEWER, None
        person.save()
        ledger.note(person, "invited", actor, new={"name": person.username, "role": role_of(person)})
    SignInLink.objects.filter(person=person).delete()
    return person, _new_link(person, made_by=inviter)


@transaction.atomic
def remove_person(*, name: str, actor: Actor) -> None:
    """End the person's sessions, tokens and links, and their open invitations. The user stays, for the audit."""
    actor.require_owner("remove people")
    invited_person(actor)
    person = people().filter(username=names.normalised(name)).first()
    if name == FIRST_OWNER:
        raise Invalid("name", "The first owner cannot be removed: whoever can run commands on this machine is that.")
    if person is None:
        raise Invalid("name", f"Nobody named “{name}” has access. `agentbox person list` shows who has.")
    guests = people().filter(last_login=None, sign_in_links__made_by=person).exclude(pk=person.pk)
    for each in (person, *guests):
        # A session holds a hash of the password, so a new one ends them all, even if the name is invited again.
        User.objects.filter(pk=each.pk).update(is_active=False, password=make_password(None))
        ledger.note(each, REMOVED, actor, old={"name": each.username, "role": role_of(each)})
        SignInLink.objects.filter(Q(person=each) | Q(made_by=each)).delete()
    for token in active_tokens().filter(person=person):
        revoke_token(token_id=token.id, actor=actor)


@transaction.atomic
def spend_sign_in_link(secret: str) -> User | None:
    """The person whom the link signs in, or None if it is unknown, used or expired."""
    link = _valid_links().filter(digest=hash_of(secret)).first()
    if link is None:
        return None
    link.delete()
    if link.person:
        note_session(link.person, "signed_in")
    return link.person or owner()


def note_session(person: User, action: str, **details: str) -> None:
    """Signing in and out is all that the ledger ever records of a viewer, so the role is not the Actor's scope."""
    ledger.note(person, action, Actor(person.username, Scope.CONTROLLER), new=details)


def _known_as(name: str) -> User | None:
    """The person with this name or one too like it, even if they were removed."""
    return next((each for each in User.objects.all() if names.key_of(each.username) == names.key_of(name)), None)


def _valid_links() -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(expires_at__gt=timezone.now())


def _new_link(person: User | None = None, *, made_by: User | None = None) -> str:
    secret, now = secrets.token_urlsafe(32), timezone.now()
    SignInLink.objects.filter(expires_at__lt=now, person=None).delete()
    SignInLink.objects.create(digest=hash_of(secret), expires_at=now + LINK_LIFETIME, person=person, made_by=made_by)
    return f"/sign-in/?code={secret}"
