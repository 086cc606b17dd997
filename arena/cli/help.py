"""Lists a group's commands in its help without cutting their descriptions short."""

import click

_NO_LIMIT = 10_000


class CommandGroup(click.Group):
    """A group whose help wraps each command's first sentence, where click would end it in `...`."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        rows = [
            (name, command.get_short_help_str(_NO_LIMIT))
            for name, command in commands.items()
            if command is not None and not command.hidden
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)
