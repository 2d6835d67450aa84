"""The `agentbox account` commands, which show the accounts' quotas."""

import typer

from agentbox.cli.options import AsJson
from agentbox.cli.output import print_list
from agentbox.client.api import Json

app = typer.Typer(help="Subscriptions and keys, with their quotas.", no_args_is_help=True)


def _cooldown(cooldown: Json) -> str:
    guess = "" if cooldown["reset_is_known"] else " (a guess)"
    return f"{cooldown['model'] or ''} until {cooldown['until'][:16].replace('T', ' ')} UTC{guess}".strip()


def _window(window: Json) -> str:
    used = "unknown" if window["utilization"] is None else f"{window['utilization']:.0%}"
    return f"{window['label']} {'reached' if window['exhausted'] else used}"


def _columns(account: Json) -> Json:
    return {
        "name": account["name"],
        "usage": ", ".join(map(_window, account["windows"])) or "unknown",
        "cooldown": ", ".join(map(_cooldown, account["cooldowns"])) or "none",
        "waiting": " ".join(account["waiting"]),
    }


@app.command("list")
def list_accounts(as_json: AsJson = False) -> None:
    """List the accounts, with their usage, their cooldowns and the Works that wait for them."""
    print_list("accounts/", "name usage cooldown waiting", as_json, extend=_columns)
