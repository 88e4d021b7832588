"""A shortlist obeys what the project knows: which lines exist, the checks, the targets, and the scales."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.plain import from_json, to_json
from gs_core.domain.traits import MORE, Target
from gs_core.features import shortlists
from gs_core.features.data import LineStatus, NamedChecks, PhenotypeFile, TraitDirection, TrialSet
from gs_core.features.markers import MarkersSpec
from gs_core.features.markers.carriers import COUNTED, OTHER
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.features.shortlists import Column, Requirement, ShortlistSpec, starting_from
from gs_core.features.shortlists.figures import expected_changes, trait_against_trait
from gs_core.features.shortlists.report import Heading, html_report, workbook
from gs_core.features.trials import Adjustment, TrialsSpec
from gs_core.ingest.source import Source
from gs_core.methods.selection.shortlist.rules import Goal, Limit
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.transfer import export_project, import_project
from gs_core.store.updating import start_update
from tests.refusals import refused, said
from tests.seasons import new_list, plots_of_three_years, state
from tests.support import (
    data_spec,
    finished,
    library_of,
    quick,
    run_queued,
    series_tables,
    shortlist_spec,
    small_files,
    source,
    stored_result,
    worked_out,
)

HEADING = Heading("List", "Project", 1, "today")


def predicted(project):
    """The latest run's predictions as lines × traits, without the parents."""
    ranking = stored_result(project, project.runs("prediction")[0]).ranking.query("entry_type == 'candidate'")
    return ranking.pivot(index="line", columns="trait", values="predicted")


def is_gone(lines):
    plots = plots_of_three_years()
    return lines.isin(plots["line"]) & ~lines.isin(plots.query("year == 2023")["line"])


def gains_of(shortlist):
    return shortlist.gains.set_index("trait")


def test_a_new_list_holds_the_lines_that_still_exist_and_counts_the_others(seasons):
    state(seasons, LineStatus(("F01-004",), "kept"))
    state(seasons, LineStatus(("F01-001",), "dropped"))
    values = predicted(seasons)
    exists = (~is_gone(values.index) | (values.index == "F01-004")) & (values.index != "F01-001")
    candidates = values.loc[exists, "yield"]
    shortlist = worked_out(seasons, new_list(seasons))
    assert list(shortlist.selected_entries) == list(candidates.nlargest(20).index)
    assert shortlist.summary.candidates == len(candidates)
    assert gains_of(shortlist).at["yield", "candidates"] == pytest.approx(candidates.mean())
    entries = shortlist.entries.set_index("entry").loc[candidates.index]
    assert entries["index"].to_numpy() == pytest.approx((candidates - candidates.mean()) / candidates.std())
    assert entries["chance"].sum() == pytest.approx(20, abs=0.1)
    left_out = {
        str(part.arguments["reason"]): part.arguments["n"]
        for part in said(shortlist.summary.scope, "shortlist.n_left_out")
    }
    assert left_out == {"dropped": 1, "no longer grown": (~exists).sum() - 1}
    table = shortlists.entry_table(shortlist, selected_only=False).set_index("Line")
    assert set(table.index[-(~exists).sum() :]) == set(values.index[~exists])
    assert table.loc[["F02-002", "F02-005", "F02-009"], "Status"].tolist() == ["current", "no longer grown", "new"]
    assert table.loc[["F02-002", "F02-005", "F05-005"], "Last grown"].tolist() == [2023, 2022, 2021]


def test_a_stored_list_keeps_all_lines_and_its_aims_and_says_how_many_are_gone(seasons):
    state(seasons, TraitDirection("yield", "less"))
    columns = json.loads(to_json(new_list(seasons)))["columns"]
    goals = {"yield": {"weight": 1, "lower_is_better": False, "held": False}}
    spec = from_json(ShortlistSpec, json.dumps({"columns": columns, "rules": {"goals": goals}}))
    shortlist = worked_out(seasons, spec)
    best = predicted(seasons)["yield"].nlargest(20).index
    assert list(shortlist.selected_entries) == list(best)
    n_gone = is_gone(best).sum()
    (note,) = said(shortlist.notes, "shortlist.gone", count=n_gone)
    assert str(note) in html_report(shortlist, HEADING).decode()
    assert said(shortlist.notes, "shortlist.own_aim", trait="yield")

    without_statuses = shortlist.entries.drop(columns=["status", "last_year", "is_candidate"])
    saved = replace(shortlist, entries=without_statuses, summary=replace(shortlist.summary, notes=()))
    assert shortlists.with_gone_notes(saved, library_of(seasons)).notes == [note]


def test_the_candidates_can_be_the_entries_of_a_set_and_a_run_on_a_set_says_so(seasons):
    state(seasons, north := TrialSet("North", locations=("B",)))
    shortlist = worked_out(seasons, replace(new_list(seasons), candidates="trial set", trial_set="North"))
    in_b = set(plots_of_three_years().query("location == 'B' and entry_type == 'candidate'")["line"])
    still_grown = {line for line in in_b if line.endswith(("1", "2", "3"))}
    assert set(shortlist.entries.query("is_candidate")["entry"]) == still_grown != in_b
    assert said(shortlist.summary.scope, "shortlist.n_left_out", n=len(in_b - still_grown))
    assert not said(shortlist.summary.scope, "shortlist.from_set")
    finished(seasons, PredictionSpec(replace(seasons.data().spec, trial_set=north), ("yield",), (quick("gblup"),)))
    regional = worked_out(seasons, new_list(seasons))
    assert said(regional.summary.scope, "shortlist.from_set", name="North")
    assert said(regional.summary.methods, "shortlist.from_set", name="North")


def test_checks_named_after_the_run_are_pinned_and_gains_and_limits_refer_to_them(seasons):
    spec = new_list(seasons)
    checks = sorted(worked_out(seasons, spec).selected_entries[:2])
    state(seasons, NamedChecks(tuple(checks)))
    values = predicted(seasons)
    shortlist = worked_out(seasons, spec, limits={"height": Limit(most=103, of_checks=True)}, size=5)
    assert not set(checks) & set(shortlist.selected_entries)
    assert shortlist.summary.bounds["height"].most == pytest.approx(1.03 * values.loc[checks, "height"].mean())
    listed = values.loc[list(shortlist.selected_entries)].mean()
    gains = gains_of(shortlist).loc[values.columns]
    assert gains["over_checks"].to_numpy() == pytest.approx(listed - values.loc[checks].mean())
    assert gains["per_cent_of_checks"].to_numpy() == pytest.approx(100 * listed / values.loc[checks].mean())
    sheets = pd.read_excel(io.BytesIO(workbook(shortlist, HEADING)), None, engine="calamine")
    assert sorted(sheets["Shortlist"]["Line"][:2]) == sorted(sheets["All candidates"]["Line"][:2]) == checks
    report = html_report(shortlist, HEADING).decode()
    assert max(report.index(f"<td>{check}</td>") for check in checks) < report.index(shortlist.selected_entries[0])


def test_a_stored_limit_keeps_the_adjusted_means_of_its_checks(seasons):
    rules = {"limits": {"height": Limit(most=103, of_checks=True)}, "checks": ("F01-001",)}
    run = stored_result(seasons, seasons.runs("prediction")[0])
    adjusted = run.adjusted_means.set_index(["trait", "line"]).at[("height", "F01-001"), "value"]
    for by_records, mean in ((True, adjusted), (False, predicted(seasons).at["F01-001", "height"])):
        shortlist = worked_out(seasons, new_list(seasons), checks_by_records=by_records, **rules)
        assert shortlist.summary.bounds["height"].most == pytest.approx(1.03 * mean)
    assert shortlists.Rules().checks_by_records


def test_a_trait_follows_the_projects_target_until_the_list_has_its_own(seasons):
    run = finished(seasons, TrialsSpec(seasons.data().spec.records_only, "height"))
    spec = starting_from(Column("", run.id, ""), library_of(seasons))
    tallest = worked_out(seasons, spec)
    heights = tallest.entries.query("is_candidate").set_index("entry")["value of height"]
    assert heights.index.str.endswith(("1", "2", "3")).all()
    state(seasons, TraitDirection("height", "less"))
    shortest = worked_out(seasons, spec)
    assert list(shortest.selected_entries) == list(heights.nsmallest(20).index)
    assert shortest.fingerprint != tallest.fingerprint

    own = replace(spec, rules=shortlists.with_target(spec.rules, "height", MORE, usual=Target("less")))
    state(seasons, TraitDirection("height", "optimum", 91))
    assert worked_out(seasons, own).selected_entries == tallest.selected_entries
    assert said(worked_out(seasons, own).notes, "shortlist.own_aim")
    nearest = worked_out(seasons, spec)
    assert list(nearest.selected_entries) == list((heights - 91).abs().nsmallest(20).index)
    assert said(nearest.summary.methods, "rule.on_distance", optimum=91) and not nearest.notes
    assert [shape.x0 for shape in trait_against_trait(nearest, "height", "").layout.shapes] == [91]
    assert [bar.name for bar in expected_changes(nearest).data if len(bar.x)] == ["As wanted"]


def test_a_transformed_trait_has_no_percentages_and_its_optimum_is_transformed_too(seasons):
    state(seasons, NamedChecks(("F01-001",)))
    state(seasons, TraitDirection("height", "optimum", 91))
    run = finished(seasons, TrialsSpec(seasons.data().spec.records_only, "height", Adjustment(transformation="log")))
    spec = starting_from(Column("", run.id, ""), library_of(seasons))
    gains = gains_of(worked_out(seasons, spec)).loc["height"]
    assert gains["optimum"] == pytest.approx(np.log(92))
    assert gains[["per_cent", "per_cent_of_checks"]].isna().all() and pd.notna(gains["over_checks"])
    with refused("limit.transformed"):
        worked_out(seasons, spec, limits={"height": Limit(most=105, of_checks=True)})


def test_an_update_carries_the_rules_to_new_names_and_units(seasons):
    spec = new_list(seasons)
    rules = replace(spec.rules, limits={"height": Limit(most=92)}, family_mode="cap", by_family={"F01": 1})
    rules = shortlists.with_overrides(rules, ["F02-005"], keep=True, reason="a parent", actor="")
    rules = shortlists.with_weight(rules, "height", 1)
    state(seasons, TraitDirection("height", "optimum", 90))
    shortlist = create_shortlist(seasons, "List", replace(spec, rules=rules))
    before = shortlist.result()
    plots = plots_of_three_years().rename(columns={"yield": "Grain"})
    renamed = {"F02-005": "Ada", "F01": "Fam1"}
    tables = {
        "phenotypes": plots.assign(height=plots["height"] / 100).replace(renamed),
        "genotypes": small_files()["genotypes"].replace(renamed),
    }
    seasons.confirm_data(data_spec(seasons.files, tables))
    assert shortlist.result().selected_entries == before.selected_entries
    start_update(seasons)
    run_queued(seasons)
    (updated,) = shortlists_of(seasons)
    assert updated.spec.labels == ["Grain", "height"] and updated.spec.rules.by_family == {"Fam1": 1}
    assert updated.spec.rules.limit("height").most == pytest.approx(0.92)
    assert list(updated.result().selected_entries) == [renamed.get(line, line) for line in before.selected_entries]


def test_a_gain_from_two_retested_lines_comes_with_a_caution(seasons):
    shortlist = worked_out(seasons, new_list(seasons))
    others = list(shortlist.entries.query("is_candidate and not selected")["entry"])

    def caution(n_retested):
        lines = [*shortlist.selected_entries[:n_retested], *others]
        values = np.random.default_rng(0).normal(50, 5, len(lines)).round(2)
        new = pd.DataFrame({"line": lines, "location": "D", "year": 2024, "yield": values})
        data = seasons.data().spec
        data = replace(data, phenotypes=(*data.phenotypes, PhenotypeFile(seasons.files.add(source(new)))))
        library = library_of(seasons)
        return shortlists.realised_gains(shortlist, library.dataset(data).phenotypes, library).gains.at[0, "caution"]

    assert said(caution(2), "realised.few_selected", n=2, n_listed=20)
    assert caution(20) == ""


@pytest.mark.parametrize("stored_without_carriers", [False, True])
def test_a_required_allele_is_named_and_outlasts_an_export_without_genotypes(project, mapped, stored_without_carriers):
    calls = mapped["genotypes"].set_index("line").drop(columns="family")
    marker = calls.var().idxmax()
    letters = calls.map({0: "A/A", 1: "A/G", 2: "G/G"}.get)
    spec = shortlist_spec(project, mapped | {"genotypes": letters.reset_index()}, traits=("yield",))
    scan = finished(project, MarkersSpec(PredictionSpec(project.data().spec, ("yield",), ()), permutations=0))
    for kind in (COUNTED, OTHER):
        required = spec.with_requirement(Requirement(scan.id, marker, kind, 2))
        result = worked_out(project, required)
        (rule,) = said(result.summary.rules[f"Must carry {marker}"], "shortlist.lettered_allele")
        assert set(letters.loc[list(result.selected_entries), marker]) == {"{0}/{0}".format(rule.arguments["allele"])}
    create_shortlist(project, "List", spec).edit(lambda _: required)
    assert project.workspace.database.rows("SELECT name FROM drafts WHERE name LIKE 'carriers %'")
    if stored_without_carriers:
        project.workspace.database.change("DELETE FROM drafts")
    export_project(project, exported := io.BytesIO(), genotypes=False)
    copy = import_project(project.workspace, Source("p.zip", exported.getvalue()))
    (imported,) = shortlists_of(copy)
    pd.testing.assert_frame_equal(imported.result().entries, result.entries)

    project.workspace.database.change("DELETE FROM drafts")
    with refused("shortlist.allele_unknown", name=marker):
        imported.result()


def test_an_untested_environment_gives_labelled_deviations_and_no_borrowed_accuracy(project, few_resamples):
    tables = series_tables()
    plots = tables["phenotypes"]
    tested, untested = plots["environment"].unique()[[0, -1]]
    tables["phenotypes"] = plots[plots["environment"] != untested]
    spec = shortlist_spec(project, tables, "reaction-norm", ("yield",), validation=Validation("new-lines", 2))
    overall = spec.columns[0]
    for environment in (untested, tested):
        spec = spec.with_column(overall.of_trait("yield", environment), Goal(1))
    _, new, known = spec.labels
    shortlist = worked_out(project, spec, limits={new: Limit(least=0)})
    table = shortlists.entry_table(shortlist, selected_only=True)
    assert known in table and (table[f"{new} (deviation)"] >= 0).all()
    assert said(shortlist.notes, "shortlist.deviations", traits=[new])
    assert shortlist.summary.accuracy[new].id == "accuracy.not_in_new_environments"
    assert shortlist.summary.accuracy[known].id == "accuracy.over_environments"
    with refused("limit.beyond_deviations", trait=new):
        worked_out(project, spec, limits={new: Limit(most=plots["yield"].mean())})

    later = tables | {"phenotypes": plots}
    later = {kind: table.replace({"environment": {tested: "Renamed"}}) for kind, table in later.items()}
    successor = shortlist_spec(project, later, "reaction-norm", ("yield",)).columns[0].run
    moved = shortlists.updated_shortlist(shortlist.summary.spec, {overall.run: successor}, library_of(project))
    assert [column.environment for column in moved.columns] == ["", untested, "Renamed"]
    assert list(moved.rules.weights) == moved.labels
    # The environment now has records, so "at least its mean" has become a level in the trait's unit.
    observed = plots.loc[plots["environment"] == untested, "yield"]
    assert moved.rules.limit(new).least == pytest.approx(observed.mean(), abs=0.3 * observed.std())
