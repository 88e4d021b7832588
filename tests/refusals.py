"""Assertions on what a user is told, by ID and values, whatever its words."""

from contextlib import contextmanager

import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message


@contextmanager
def refused(id, /, **arguments):
    """The block raises an InputError with this ID and at least these arguments, and that has words in each place."""
    with pytest.raises(InputError) as raised:
        yield raised
    message, expected = raised.value.message, Message(id, **arguments)
    assert message.id == id
    assert {name: message.arguments[name] for name in arguments} == expected.arguments
    assert message.worded("command line") and "(--" not in message.worded("page")


def said(messages, id, /, **arguments):
    """The messages with this ID and at least these arguments, among these and any that they hold as arguments."""
    expected = Message(id, **arguments).arguments
    return [
        message
        for message in _with_nested(messages)
        if message.id == id and all(message.arguments.get(name) == value for name, value in expected.items())
    ]


def _with_nested(messages):
    for message in [messages] if isinstance(messages, Message) else messages:
        if isinstance(message, Message):
            assert message.worded("command line") and "(--" not in message.worded("page")
            yield message
            for argument in message.arguments.values():
                if isinstance(argument, Message | tuple):
                    yield from _with_nested(argument)
