"""`arena reproduce`, which runs the experiments of published papers again."""

import click


class _Experiments(click.Group):
    """Imports the experiments only when one is asked for, which keeps `arena --help` quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_experiments())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _experiments().get(cmd_name)


def _experiments() -> dict[str, click.Command]:
    from arena_plugins.papers import atari, han, jarosz

    commands = (jarosz.bandits, han.traveler, han.centipede, han.gridworld, atari.atari)
    return {str(command.name): command for command in commands}


@click.group(cls=_Experiments)
def reproduce() -> None:
    """Run a published experiment again, and compare the results with the paper's.

    Each experiment prints a table of its figures beside the paper's, and saves a plot.
    """
