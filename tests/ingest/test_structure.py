"""Columns get their roles from headings and from structure, and none that matters is left out in silence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gs_core.features.data.file_kinds import guess_kind
from gs_core.features.data.files import FilesInMemory
from gs_core.features.data.settling import settled
from gs_core.features.trials.run import TrialsSpec, run_trials
from gs_core.ingest.relatives.pedigree import read_pedigree
from gs_core.ingest.tables.filters import RowFilter
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.summaries import names_a_summary
from gs_core.ingest.tables.table import TableOptions
from tests.refusals import refused, said
from tests.support import data_spec, source
from tests.trial_files import asked, field_trial, read, seasons, seasons_spec

NONSENSE = {"year": "qzv", "location": "wub", "rep": "fnord", "block": "xyzzy"}


def ranking(table):
    files = FilesInMemory()
    return run_trials(TrialsSpec(seasons_spec(files, table), "yield"), files).tables["entries"].set_index("entry")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10_000),
    renamed=st.sets(st.sampled_from(list(NONSENSE)), min_size=1),
    years=st.sampled_from([(2023,), (2023, 2024)]),
    sites=st.sampled_from([("North",), ("North", "South")]),
    replicates=st.integers(2, 3),
    block_size=st.sampled_from([0, 4]),
    lost=st.sampled_from([0, 0.05]),
    shuffled=st.booleans(),
)
def test_design_columns_under_nonsense_headings_keep_the_ranking_or_are_asked_about(seed, renamed, shuffled, **design):
    table = field_trial(seed, n_lines=16, **design)
    table = table.sample(frac=1, random_state=seed) if shuffled else table
    disguised = table.rename(columns={column: NONSENSE[column] for column in renamed})
    if questions := asked(read(disguised)):
        assert set(questions) <= {NONSENSE[column] for column in renamed}
    else:
        pd.testing.assert_series_equal(ranking(disguised)["blup"], ranking(table)["blup"], atol=1e-6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10_000), heritable=st.booleans(), n_classes=st.sampled_from([2, 3, 5, 9]))
def test_a_scored_trait_under_any_heading_draws_no_question(seed, heritable, n_classes):
    table, generator = field_trial(seed, n_lines=30), np.random.default_rng(seed)
    liability = generator.normal(size=len(table)) + heritable * table["yield"].groupby(table["line"]).transform("rank")
    table["zq"] = pd.cut(liability, n_classes, labels=False) + 1
    reading = read(table)
    assert (reading.roles["zq"], reading.questions) == ("trait", ())


@pytest.mark.parametrize(
    "headings",
    [
        "Genotypes Years Locations Replicates",
        "Genótipo Safra Local Repetição",
        "Linhagens Ano_agrícola Locais Repetições",
        "Línea Campaña Localidad Repetición",
        "Lignée Campagne Lieu Répétition",
    ],
)
def test_headings_in_four_languages_read_as_the_english(headings):
    table = field_trial(sites=("North", "South"))
    reading = read(table.set_axis([*headings.split(), "yield"], axis=1))
    pd.testing.assert_frame_equal(reading.rows, read(table).rows)
    assert not reading.questions


@pytest.mark.parametrize(("heading", "levels"), [("treatment", ["wet", "dry"]), ("Nitrogen", [0, 120])])
def test_a_treatment_that_tells_records_apart_names_the_environment(heading, levels):
    table = field_trial().assign(year=lambda own: own["year"].map({2023: levels[0], 2024: levels[1]}))
    table = table.rename(columns={"year": heading})
    reading = read(table)
    assert set(reading.rows["environment"]) == {f"{level} / North" for level in levels}
    assert said(reading.notes[0], "roles.taken_for_environments", column=heading)
    alone = read(table, filters=(RowFilter(heading, "=", (str(levels[0]),)),))
    assert set(alone.rows["environment"]) == {"North"}


def test_a_column_that_explains_a_trait_is_asked_about_until_it_is_given_a_role():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"line": [f"L{at}" for at in range(30)], "qq": generator.choice(["a", "b"], 30)})
    table["yield"] = (generator.normal(size=30) + 3 * (table["qq"] == "a")).round(2)
    assert asked(read(table)) == ["qq"]
    assert not read(table, roles={"qq": "ignore"}).questions
    assert set(read(table, roles={"qq": "environment"}).rows["environment"]) == {"a", "b"}
    assert not read(table.assign(qq=generator.permutation(table["qq"]))).questions


def test_a_site_that_the_user_did_not_name_still_tells_trials_apart():
    reading = read(field_trial(sites=("North", "South")), roles={"year": "environment"})
    assert reading.rows["environment"].nunique() == 4


def test_a_mark_for_checks_is_read_by_its_heading_and_asked_about_under_another():
    table = field_trial(years=(2023,))
    marks = (table["line"] == "L03").astype(int)
    for heading in ("Testemunha", "Testigo", "Témoin"):
        rows = read(table.assign(**{heading: marks})).rows
        assert set(rows.loc[rows["entry_type"] == "check", "line"]) == {"L03"}
    assert asked(read(table.assign(zz=marks))) == ["zz"]


def test_entry_types_fillers_and_unknown_words():
    table = field_trial(years=(2023,))
    words = {"L00": "FILLER", "L01": "genitor", "L02": "CHECK", "L03": "padrinho"}
    table["entryType"] = table["line"].map(words).fillna("TEST")
    reading = read(table)
    assert "L00" not in set(reading.rows["line"])
    assert (reading.entry_types["genitor"], reading.entry_types["CHECK"]) == ("parent", "check")
    assert [question.value for question in reading.questions] == ["padrinho"]
    answered = read(table, entry_types={"padrinho": "check", "FILLER": "candidate"})
    assert (answered.entry_types["padrinho"], answered.questions) == ("check", ())
    assert "L00" in set(answered.rows["line"])
    pd.testing.assert_frame_equal(ranking(table), ranking(table[table["line"] != "L00"]))


def test_repeated_checks_are_no_duplicate_ids():
    table = "line,check,yield\nA,0,1\nB,0,2\nC,1,3\nC,1,4\n"
    assert not seasons(table).notes
    assert said(seasons(table + "A,0,5\n").notes[0], "records.duplicate_ids", lines=["A"])


def test_a_factor_or_a_parent_is_not_taken_for_the_lines():
    entries = np.tile(np.arange(1, 13), 3)
    table = pd.DataFrame({"Bloco": np.repeat([1, 2, 3], 12), "Tratamento": entries})
    table["Factor"] = np.where(entries > 10, "progenitor", "progenie")
    table["Genitor feminino"] = [f"M{at % 5}" for at in entries]
    table["Genitor masculino"] = [f"P{at % 2}" for at in entries]
    table["TCH"] = np.random.default_rng(0).normal(80, 5, 36).round(1)
    assert list(read(table).roles.values()) == ["block", "line", "entry-type", "mother", "father", "trait"]
    with refused("table.no_line_column"):
        read(table.drop(columns="Tratamento"))


def test_names_win_over_entry_numbers_and_plot_labels():
    table = field_trial().rename(columns={"line": "Material"})
    numbered = table.assign(ENTRY=table.groupby("year")["Material"].rank(method="dense").astype(int))
    labelled = table.assign(Etiqueta=[f"P{at}" for at in range(len(table))])
    for own in (numbered, labelled, table.assign(ID=range(len(table)))):
        assert (read(own).line_column, asked(read(own))) == ("Material", [])
    assert read(numbered, roles={"ENTRY": "line"}).line_column == "ENTRY"


def test_the_column_with_the_genotypes_names_holds_the_lines(tables):
    records = tables["phenotypes"].rename(columns={"line": "Lab code"})
    records.insert(0, "name", "field " + records["Lab code"].str[::-1])
    files, notes = FilesInMemory(), []
    spec = settled(data_spec(files, tables | {"phenotypes": records}), files, notes)
    assert files.phenotypes(spec.phenotypes[0]).line_column == "Lab code"
    assert said(notes[0], "roles.lines_by_other_files", column="Lab code")


def test_a_count_of_plants_is_no_family():
    table = field_trial().assign(population=np.random.default_rng(0).integers(50_000, 60_000, 48))
    assert read(table).roles["population"] == "trait"


@pytest.mark.parametrize("header", ["Parcela,Clon,Testigo,Bloque", "zz,qq,ww,vv"])
def test_a_field_book_with_no_traits_is_not_genotypes(header):
    rows = [f"{at % 3},Clone {at % 8},{int(at % 8 == 0)},{at // 8 + 1}" for at in range(24)]
    assert guess_kind(source("\n".join([header, *rows])), TableOptions()) == "phenotypes"


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 6])
def test_a_table_with_no_header_is_refused_as_such(width):
    values = np.random.default_rng(width).integers(3900, 6500, (6, width))
    text = "\n".join(",".join([f"L{at}", *map(str, row)]) for at, row in enumerate(values))
    assert guess_kind(source(text), TableOptions()) == "phenotypes"
    with refused("table.no_header", row=1):
        read(text, one_trait="yield")
    assert len(read(text, table=TableOptions(header_row=1)).rows) == 5


@pytest.mark.parametrize("headings", ["2019,2020,2021", "1,2,3"])
def test_years_and_numbers_may_head_environments(headings):
    text = f"Material,{headings}\nA,2100,1900,2300\nB,1800,2050,1950\nC,2020,2200,1700\n"
    assert read(text, one_trait="yield").rows["environment"].nunique() == 3


@pytest.mark.parametrize("header", ["progeny name,female parent,male parent,type", "line,mother,father,kind"])
@pytest.mark.parametrize("word", ["self", "hybrid"])
def test_a_row_with_a_heading_word_is_not_the_header(header, word):
    text = f"{header}\nC1,A1,A2,biparental\nC2,A3,A3,{word}\nC3,A2,A4,biparental\n"
    assert list(read_pedigree(source(text), SiteOptions()).rows.index) == ["C1", "C2", "C3"]


SUMMARIES = ["Média", "Média geral", "Promedio", "Check mean", "DMS (5%)", "LSD 10%", "LSD (0.05)", "C.V. (%)"]
SUMMARIES += ["Moyenne générale", "Mean of checks", "Média das testemunhas", "Standard deviation", "3-yr avg"]


@pytest.mark.parametrize("label", SUMMARIES)
def test_labels_of_summaries(label):
    assert names_a_summary(label)


@pytest.mark.parametrize("label", ["CV 123", "SE-12", "Media Luna", "Max", "Total Eclipse", "Check 1", "SE 5", "中麦"])
def test_names_of_lines_are_no_summaries(label):
    assert not names_a_summary(label)


def test_summary_rows_are_skipped_wherever_their_label_stands():
    clean = "line,rep,yield\nMax,1,4.1\nMax,2,4.3\nB,1,5.0\nB,2,5.4\n"
    with_means = "line,rep,yield\nMax,1,4.1\nMax,2,4.3\nMax,Mean,4.2\nB,1,5.0\nB,2,5.4\nMédia,,4.7\nMin,,4.1\n"
    assert list(read(with_means).values["yield"]) == list(read(clean).values["yield"]) == [4.1, 4.3, 5.0, 5.4]


def wide_table():
    values = np.random.default_rng(0).normal(5, 1, (10, 3)).round(2)
    return pd.DataFrame(values, pd.Index([f"L{at}" for at in range(10)], name="Variety"), ["North", "SE", "West"])


def test_a_last_row_of_means_is_skipped_under_any_name():
    table = wide_table()
    table.loc["Alles"] = table.mean().round(2)
    assert list(read(table.reset_index()).rows["line"]) == list(wide_table().index)


@pytest.mark.parametrize(
    ("heading", "make"),
    [
        ("Total", lambda table: table.sum(axis=1)),
        ("3-yr avg", lambda table: table.mean(axis=1) + 0.3),
        ("Gesamt", lambda table: table.sum(axis=1).round(2)),
        ("Mittel", lambda table: table.mean(axis=1).round(2)),
        ("% of check", lambda table: 100 * table["North"] / 5),
        ("Posição", lambda table: table["North"].rank().astype(int)),
        ("Seed code", lambda table: range(700, 770, 7)),
    ],
)
def test_summaries_and_identifiers_are_no_environments(heading, make):
    reading = read(wide_table().assign(**{heading: make}).reset_index(), one_trait="yield")
    assert set(reading.rows["environment"]) == {"North", "SE", "West"}
    assert reading.notes[0].id in ("roles.summaries_left_out", "roles.identifiers_left_out")
    assert reading.notes[0].arguments["columns"] == (heading,)


def test_a_column_on_another_scale_is_asked_about():
    table = wide_table().assign(Ref=np.random.default_rng(0).integers(10**6, 10**7, 10))
    assert asked(read(table.reset_index(), one_trait="yield")) == ["Ref"]


def test_a_total_may_be_a_trait():
    assert "Total" in read(wide_table().assign(Total=lambda table: table.sum(axis=1)).reset_index()).values


@pytest.mark.parametrize("site", ["SE", "Somme", "Media"])
def test_a_site_that_is_named_like_a_statistic_is_kept_and_a_true_mean_of_sites_is_not(site):
    table = field_trial(years=(2023,), sites=("North", "South", site))
    assert len(read(table).rows) == len(table)
    means = table.groupby(["line", "year", "rep"], as_index=False)["yield"].mean().assign(location="Mean")
    assert len(read(pd.concat([table, means.round(2)])).rows) == len(table)


@pytest.mark.parametrize("name", ["Maxima", "Soma", "Total 2000", "Border"])
def test_a_line_in_ordinary_plots_is_kept_whatever_its_name(name):
    table = field_trial(years=(2023,), replicates=3).replace({"line": {"L03": name}})
    assert len(read(table).rows) == len(table)


def test_unknown_rows_among_the_closing_summaries_are_skipped_and_checks_there_are_kept():
    rows = [f"L{at},{3000 + 97 * at}" for at in range(10)]
    closing = ["Média geral,3436", "QMR,44", "Top 3 average,3776", "Teste F,5.2", "BRS 284,3500"]
    assert list(read("\n".join(["line,yield", *rows, *closing])).rows["line"])[9:] == ["L9", "BRS 284"]


def test_a_total_and_a_mean_do_not_hide_each_other():
    table = wide_table()
    table = table.assign(Acumulado=table.sum(axis=1).round(2), Conjunta=table.mean(axis=1).round(2))
    assert read(table.reset_index(), one_trait="yield").rows["environment"].nunique() == 3


def test_counts_of_years_and_sites_behind_a_mean_are_no_design():
    generator = np.random.default_rng(0)
    counts = {heading: generator.integers(1, 4, 30) for heading in ("Years", "Locs", "Reps")}
    table = pd.DataFrame({"line": [f"L{at}" for at in range(30)], "yield": generator.normal(size=30)} | counts)
    rows = read(table).rows
    assert (rows[["environment", "replicate"]] == "").all(axis=None) and rows["year"].isna().all()


@pytest.mark.parametrize(("mark", "other"), [("T", ""), ("T", "L"), ("O", "N")])
def test_a_mark_that_may_mean_check_is_asked_about(mark, other):
    table = field_trial(years=(2023,))
    reading = read(table.assign(Testemunha=np.where(table["line"] < "L04", mark, other)))
    assert [question.value for question in reading.questions] == [mark]


@pytest.mark.parametrize("levels", [("Fungicide", "None"), ("+", "-"), ("x", ""), ("90", "120")])
@pytest.mark.parametrize("heading", ["zz", "Days after planting", "Source"])
def test_any_column_that_parts_every_repeat_is_asked_about(heading, levels):
    table = field_trial(years=(2023,))
    assert asked(read(pd.concat([table.assign(**{heading: level}) for level in levels]))) == [heading]


@pytest.mark.parametrize("seed", range(5))
def test_a_colour_of_flowers_draws_no_question(seed):
    table = field_trial(seed, n_lines=20, years=(2023,), replicates=3)
    assert not read(table.assign(Flor=np.where(table["line"] < "L05", "white", "purple"))).questions


@pytest.mark.parametrize(("heading", "values"), [("Gen", ["F5", "F6"]), ("Name", ["VCU 2024"])])
def test_a_heading_of_lines_over_a_few_values_gives_way_to_the_names(heading, values):
    table = field_trial().rename(columns={"line": "Material"})
    assert read(table.assign(**{heading: np.resize(values, len(table))})).line_column == "Material"
