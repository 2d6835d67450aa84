"""The ways in which a Profile's agent can be signed in: those in its file, or those that its handshake offered."""

from runs.harnesses import HARNESSES
from runs.harnesses.described import Described
from runs.harnesses.sign_in import SignInMethod
from runs.models import Job
from works import home
from works.errors import Invalid
from works.models import Profile


def is_left_to_handshake(profile: Profile) -> bool:
    """Whether only the agent itself can say if it needs a sign-in, and how that is done."""
    harness = HARNESSES[profile.harness]
    return (
        isinstance(harness, Described)
        and harness.tested == "untested"
        and not (harness.sign_in_methods or profile.command)
    )


def methods_of(profile: Profile) -> tuple[SignInMethod, ...]:
    if not is_left_to_handshake(profile):
        return HARNESSES[profile.harness].sign_in_methods
    probes = Job.objects.filter(
        project=None,
        kind=Job.Kind.PROBE,
        arguments__profile=profile.name,
        created_at__gte=profile.created_at,
        result__has_key="sign_in_methods",
    )
    result = probes.order_by("created_at").values_list("result", flat=True).last() or {}
    hint = "If it goes on to its chat afterwards, quit that."
    return tuple(SignInMethod(**each, hint=hint) for each in result.get("sign_in_methods", ()))


def method_of(profile: Profile, name: str = "") -> SignInMethod:
    """The method of that name, or the first."""
    methods = methods_of(profile)
    if not methods:
        test = " A test of the Profile shows whether the agent offers one." if is_left_to_handshake(profile) else ""
        raise Invalid(
            "harness", f"A {profile.harness} Profile has no sign-in of its own.{test} {how_to_give_a_key(profile)}"
        )
    if profile.api_key_env:
        raise Invalid(
            "name", f"{profile.name} uses the key in {profile.api_key_env}. Clear its api_key_env to sign in instead."
        )
    for method in methods:
        if name in ("", method.name):
            return method
    raise Invalid("method", f"The ways to sign {profile.name} in are: {', '.join(each.name for each in methods)}.")


def how_to_give_a_key(profile: Profile) -> str:
    name = next(iter(HARNESSES[profile.harness].key_variables), "")
    which = f"Put {name}=your key" if name else "Put the key, under the variable that the agent reads,"
    return f"{which} in {home.secrets_file()}, and name that variable in the Profile's api_key_env."


def how_to_sign_in(profile: Profile, *, has_methods: bool) -> str:
    if has_methods:
        return f"Sign in on the agent's page or with `agentbox profile login {profile.name}`."
    how = f"Give the Profile a key, since Agent-Box knows no sign-in for its agent. {how_to_give_a_key(profile)}"
    return f"{how} Or add sign_in_methods to {profile.harness}.toml." if is_left_to_handshake(profile) else how
