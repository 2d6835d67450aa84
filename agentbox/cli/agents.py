"""agentbox harness and agentbox profile."""

import typer

from agentbox.cli.startup import load
from works.errors import Invalid

harness_app = typer.Typer(help="The agents that Agent-Box can install.", no_args_is_help=True)
profile_app = typer.Typer(help="Ways to run an agent.", no_args_is_help=True)


@harness_app.command()
def install(name: str) -> None:
    """Install the tested version of claude, codex, hermes, opencode or gemini."""
    load(migrate=False)
    from runs.harnesses import HARNESSES
    from works import home

    packages = {harness.name: harness.package for harness in HARNESSES.values() if harness.package}
    if name not in packages:
        raise Invalid("name", f"There is no harness {name} to install. Choose from {', '.join(packages)}.")
    packages[name].install(home.harnesses(), lambda line: print(line, flush=True))
    print(f"{HARNESSES[name].label} {packages[name].version} is installed in {packages[name].folder(home.harnesses())}")


@harness_app.command("list")
def list_harnesses() -> None:
    """Show the tested versions, and which are installed."""
    load(migrate=False)
    from runs.harnesses import HARNESSES
    from works import home

    for harness in HARNESSES.values():
        if package := harness.package:
            state = "installed" if package.is_installed(home.harnesses()) else "not installed"
            print(f"{harness.name:<10}{package.version:<10}{state}")


@profile_app.command()
def login(name: str) -> None:
    """Run the agent's own sign-in for a Profile's account."""
    load()
    from runs.handshake import sign_in
    from works import ledger
    from works.actor import Actor
    from works.models import Profile
    from works.profiles import require_profiles

    require_profiles("name", [name])
    profile = Profile.objects.get(name=name)
    if profile.api_key_env:
        raise Invalid(
            "name", f"{name} uses the key in {profile.api_key_env}. Clear its api_key_env to sign in instead."
        )
    sign_in(profile)
    ledger.note(profile, "signed_in", Actor("cli"))
    print(f"{name} is signed in. Retry any Work that waits for it.")
