"""The code and the catalogue of messages agree."""

import ast
import pickle
import string

import numpy as np
import pandas as pd

from gs_core.domain.catalogues import catalogue
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from tests.support import ROOT


def uses():
    """Each ID in the source, with the names of its arguments."""
    for path in [*ROOT.glob("gs_core/**/*.py"), *ROOT.glob("pages/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                assert isinstance(node.args[0], ast.Constant), f"{path}: an ID has to be written out"
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_message_has_words_that_its_arguments_fill_and_no_entry_is_unused():
    needed = {}
    for (place, id), templates in catalogue("en").items():
        names = {name for template in templates for _, name, _, _ in string.Formatter().parse(template) if name}
        needed.setdefault(id, set()).update(names - {"hint"}, ["count"] * (len(templates) > 1))
        assert place == "command line" or "(--" not in " ".join(templates), id
    found = list(uses())
    assert {id for id, _ in found} == set(needed)
    assert [id for id, arguments in found if not needed[id] <= arguments] == []


def test_a_message_survives_storage_and_the_way_to_a_worker():
    inner = Message("access.not_shared")
    message = Message("name.taken", kind=inner, name="x", n=np.int64(3), share=0.5, lines=pd.Index(["a", "b"]))
    assert from_json(Message, to_json(message)) == message
    assert pickle.loads(pickle.dumps(InputError(message))).message == message
    assert len({message, from_json(Message, to_json(message)), inner}) == 2


def test_a_users_text_is_never_a_template():
    assert '"{kind} {0}\\n"' in Message("name.taken", kind="project", name="{kind} {0}\n").worded("page")


def test_a_nested_message_has_the_hint_of_the_place_where_it_is_shown():
    fault = Message("cell.faulty", file="f.csv", row=2, column="y", cell="x", fault=Message("number.unreadable"))
    questions = Message("question.open", questions=[fault, fault])
    assert [line.count("--missing") for line in str(questions).splitlines()] == [1, 1]
    assert "--missing" not in questions.worded("page") and '"Missing values"' in questions.worded("page")
