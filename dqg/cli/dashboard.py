"""`dqg dashboard`: a W&B workspace for a project's runs."""

import json
import os
from dataclasses import asdict
from typing import Annotated

from typer import Option


def dashboard(
    project: Annotated[str, Option(envvar="WANDB_PROJECT", help="The runs' W&B project.")] = "dqg",
    entity: Annotated[
        str | None,
        Option(envvar="WANDB_ENTITY", help="Its user or team.", show_default="the login's"),
    ] = None,
    name: Annotated[str, Option(help="The name of the saved view.")] = "dqg",
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the panels as JSON, and contact nothing.")
    ] = False,
) -> None:
    """Save a W&B workspace for runs with logger=wandb, and print its URL."""
    from dqg.training.dashboard import SECTIONS, save_workspace

    if dry_run:
        view = {"entity": entity, "project": project, "name": name, "sections": SECTIONS}
        print(json.dumps(view, indent=2, default=asdict))
    else:
        os.environ.update(WANDB_ERROR_REPORTING="false", WANDB_SILENT="true")
        print(save_workspace(entity, project, name))
