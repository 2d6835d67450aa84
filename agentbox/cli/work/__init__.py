"""agentbox work."""

import typer

from agentbox.cli.work import creating, landing, reading, shell, steering, watching

app = typer.Typer(help="Create, follow and steer Works.", no_args_is_help=True)
for module in (creating, reading, watching, steering, shell, landing):
    app.add_typer(module.app)
