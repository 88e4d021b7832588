"""The command line stops at what the files leave open, and each flag that its message names settles it."""

import json

import pandas as pd
import pytest

from gs_core import predict
from tests.refusals import refused
from tests.support import winnow
from tests.trial_files import field_trial


@pytest.fixture
def trial(tmp_path):
    def command(tables, *flags):
        given = []
        for at, table in enumerate(tables):
            table.to_csv(tmp_path / f"{at}.csv", index=False)
            given += ["--phenotypes", tmp_path / f"{at}.csv"]
        status = winnow("trial", *given, "--trait", "yield", "--entry", "line", "--out", tmp_path / "out", *flags)
        return pd.read_csv(tmp_path / "out" / "entries.csv", index_col="entry") if status == 0 else status

    return command


def test_a_column_without_a_role(trial, capsys, tmp_path):
    table = field_trial().rename(columns={"rep": "fnord"})
    assert trial([table]) == 2
    assert "fnord" in capsys.readouterr().err
    assert winnow("inspect", tmp_path / "0.csv") == 0
    assert "fnord" in json.loads(capsys.readouterr().out)["questions"][0]
    pd.testing.assert_frame_equal(trial([table], "--column", "replicate=fnord"), trial([field_trial()]))
    with refused("question.open") as raised:
        predict(None, table, trait="yield")
    (question,) = raised.value.message.arguments["questions"]
    assert (question.id, question.arguments["column"]) == ("question.role", "fnord")


def test_an_entry_type_of_the_users_own(trial):
    table = field_trial()
    table["entry type"] = table["line"].map({"L07": "buffer"}).fillna("test")
    assert trial([table]) == 2
    assert "L07" in trial([table], "--candidate-value", "buffer").index
    assert "L07" not in trial([table], "--filler-value", "buffer").index


@pytest.mark.parametrize("terms", [(), ("--fixed", "year:rep")])
def test_seasons_that_are_joined_or_repeated_give_the_result_of_one_file(trial, terms):
    table = field_trial()
    first, second = (rows for _, rows in table.groupby("year"))
    in_tonnes = second.assign(Prod=second["yield"] / 1000).drop(columns="yield")
    expected = trial([table], *terms)
    for tables, flags in (([first, in_tonnes], ["--same-trait", "Prod=yield*1000"]), ([first, table], [])):
        assert trial(tables, *terms, *flags)["blup"].to_dict() == pytest.approx(expected["blup"].to_dict(), abs=1e-5)


def test_a_trait_that_the_user_names_is_one(tables):
    means = tables["phenotypes"].groupby("line", as_index=False)["yield"].mean()
    named, usual = (predict(tables["genotypes"], means.set_axis(["line", name], axis=1), trait=name) for name in "yw")
    assert list(named["gebv"]) == list(usual["gebv"])
