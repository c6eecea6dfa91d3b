"""The outline of the `perdure` command."""

from typer.main import get_command

from perdure.cli.commands import app
from tests.promises.surface.outline import item


def lines():
    return _command("$ perdure", get_command(app))


def _command(name, command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    children = []
    for position, argument in enumerate(arguments, 1):
        children += item(f"argument {position}", _takes(argument))
    options = {
        flag: option
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
        if option not in arguments
    }
    for flag, option in sorted(options.items()):
        children += item(flag, "flag" if option.is_flag else _takes(option))
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        children += _command(word, inner)
    return item(name, "command", children)


def _takes(parameter):
    text = "required value" if parameter.required else "value"
    if parameter.multiple or parameter.nargs != 1:
        text += "s"
    if parameter.default is not None:
        text += f" = {parameter.default}"
    return text + (f", or ${parameter.envvar}" if parameter.envvar else "")
