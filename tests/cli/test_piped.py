"""Output that is piped on Windows, where Python gives it the code page 1252."""

import io
import sys

import pytest

from gs_core.cli import main
from gs_core.features.registry import commands
from gs_core.methods.catalogue import ENTRIES


def piped(monkeypatch, *arguments):
    """Run a command with both streams in one pipe, and give its status and what it printed."""
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "stderr", pipe)
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    return ended.value.code, pipe.buffer.getvalue().decode("utf-8")


def test_the_models_are_listed_with_all_their_signs(monkeypatch):
    status, text = piped(monkeypatch, "models")
    assert status == 0 and "−" in text and all(entry.description in text for entry in ENTRIES)


def test_every_command_prints_its_help(monkeypatch):
    for name, _ in commands():
        status, text = piped(monkeypatch, name, "--help")
        assert status == 0 and f"winnow {name}" in text


def test_an_error_names_a_file_in_any_script(monkeypatch, tmp_path):
    status, text = piped(monkeypatch, "predict", "--phenotypes", "小麦.csv", "--trait", "y", "--out", str(tmp_path))
    assert status == 2 and "小麦.csv" in text
