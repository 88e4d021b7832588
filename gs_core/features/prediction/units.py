"""Puts a trait's unit into labels and verdicts. A run does not store it, since the user may state it later."""

from gs_core.domain.messages import Message


def with_unit(label: str, unit: str) -> str:
    """Follow a heading or an axis title with the unit in brackets, unless that is ""."""
    return f"{label} ({unit})" if unit else label


def with_squared_unit(label: str, unit: str) -> str:
    """Follow the heading of a variance with the square of the trait's unit, unless that is ""."""
    return f"{label} ({unit})²" if unit else label


def verdict_in_unit(verdict: Message, unit: str) -> Message:
    """Name the unit after each gain in a verdict, in place of the words "in the trait's unit", unless it is ""."""
    if not unit:
        return verdict
    if verdict.id == "verdict.better":
        return Message("verdict.better_in_unit", size=verdict.arguments["size"], unit=unit)
    if verdict.id == "verdict.worse":
        return Message("verdict.worse_in_unit", size=verdict.arguments["size"], unit=unit)
    arguments = {name: _argument_in_unit(argument, unit) for name, argument in verdict.arguments.items()}
    if "scale" in arguments:
        arguments["scale"] = ()
    return verdict.replacing(**arguments)


def _argument_in_unit(argument: object, unit: str) -> object:
    if isinstance(argument, tuple):
        return [_argument_in_unit(part, unit) for part in argument]
    return verdict_in_unit(argument, unit) if isinstance(argument, Message) else argument
