"""The Families page remembers what the breeder has said, follows an update, and stores nothing on a look."""

import shutil

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.traits import Target
from gs_core.features.data import Exclusions, NamedChecks, TraitDirection
from gs_core.features.families import (
    FamiliesSpec,
    NetworkSettings,
    PlantFiles,
    QuotaRule,
    SelectorSpec,
    with_ticks,
)
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from gs_core.store import projects
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.quotas import quota_draft, quota_rule_of
from gs_core.store.staleness import spec_of
from gs_core.store.updating import start_update
from pages.common.staleness import UPDATE
from tests.fields import field, plot_data
from tests.pages.driver import every_tab, labelled, visit
from tests.support import finished, run_queued, source, stored_result

RANKING = {"families step": "1. Rank families"}
QUOTAS = {"families step": "2. Set quotas"}
RECORDS = {"families step": "3. Pick plants", "picking part": "Plant records"}
FIELD_LIST = RECORDS | {"picking part": "Field list"}
PLOTS = field(n_lines=12, noise=0.4)[0].rename(columns={"line": "family"}).assign(plot=range(101, 137))
PLOTS["smut"] = field(seed=1, n_lines=12)[0]["yield"]
PLANTS = PLOTS[["plot", "family"]].merge(pd.DataFrame({"plant": range(1, 4)}), how="cross")
PLANTS = PLANTS.join(simulate_plants(np.full(len(PLANTS), 0.4), np.random.default_rng(0)))
RULE = QuotaRule(top_share=0.35, total=20, typed={"L000": 2})


@pytest.fixture(scope="module")
def stored_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(projects, "ensure_worker", lambda queue: None)
        project = Workspace(folder).create("p")
        project.confirm_data(plot_data(PLOTS, project.files))
        finished(project, FamiliesSpec(project.data().spec, ("yield",)))
        uploaded = PlantFiles().with_upload(project.files.add(source(PLANTS, "scoring_sheet.csv")))
        project.save_draft("plants", uploaded)
        finished(project, SelectorSpec(uploaded.files[0], CANE_TRAITS, n_folds=2, network=NetworkSettings((2,), 5, 1)))
    return folder


@pytest.fixture
def project(stored_workspace, home):
    shutil.copytree(stored_workspace, home)
    return Workspace().projects()[0]


def shown(page, tabs):
    """Draw the page with these tabs open, which AppTest would forget."""
    for key, name in tabs.items():
        page.session_state[key] = name
    assert not page.run().exception
    return page


def opened(tabs, **query):
    return shown(visit("families", **query), tabs)


def drafts(project):
    return [tuple(row) for row in project.workspace.database.rows("SELECT rowid, name, content FROM drafts")]


def warned(page, words):
    return any(words in warning.value for warning in page.warning)


def confirm(project, plots):
    project.confirm_data(plot_data(plots, project.files))


def state(project, fact):
    DataHistory(project).state(fact, project.data().spec)


def rank(project, page):
    labelled(page.button, "Rank families").click().run()
    run_queued(project)
    return stored_result(project, project.runs("families")[0])


def test_quotas_and_the_field_lists_choices_outlast_a_reload_and_two_updates(project):
    page = opened(QUOTAS)
    labelled(page.selectbox, "Set by").select("Plants in all")
    labelled(page.multiselect, "Type a quota").select("L000")
    labelled(shown(page, QUOTAS).number_input, "Plants in all").set_value(57)
    assert labelled(shown(page, QUOTAS).metric, "Plants to take").value == "57"
    method = labelled(shown(page, FIELD_LIST).selectbox, "Method")
    (other,) = set(method.options) - {method.value}
    method.select(other)
    shown(page, FIELD_LIST)

    for shift in (1, 2):
        confirm(project, PLOTS.assign(**{"yield": PLOTS["yield"] + shift * (PLOTS["family"] == "L003")}))
        page = opened(FIELD_LIST)
        assert warned(page, "Out of date")
        labelled(page.button, UPDATE).click()
        shown(page, FIELD_LIST)
        run_queued(project)
        assert not warned(shown(page, FIELD_LIST), "Out of date")
        assert labelled(page.selectbox, "Quotas from").value == project.runs("families")[0].id
        assert labelled(page.selectbox, "Method").value == other
        assert sum(int(labelled(page.metric, label).value) for label in ("Plants picked", "Places left")) == 57
    assert quota_rule_of(project, project.runs("families")[0]).typed == {"L000": 1}
    listed = page.dataframe[-1].value
    assert listed["column"].tolist() == PLOTS.astype(str).set_index("plot").loc[listed["plot"], "col"].tolist()

    labelled(page.toggle, "Fill the quotas").set_value(False)
    shown(shown(page, FIELD_LIST), RECORDS)
    assert not labelled(shown(page, FIELD_LIST).toggle, "Fill the quotas").value
    assert not labelled(opened(FIELD_LIST).toggle, "Fill the quotas").value


def test_a_ranking_takes_the_rule_of_its_own_trait_or_else_the_last_even_if_that_was_deleted(project):
    (first,) = project.runs("families")
    project.save_draft(quota_draft(first), RULE)
    of_smut = finished(project, FamiliesSpec(project.data().spec, ("smut",)))
    assert quota_rule_of(project, of_smut) == RULE
    project.save_draft(quota_draft(of_smut), QuotaRule(best_quota=3))
    project.remove(first)
    newest = finished(project, spec_of(first))
    assert quota_rule_of(project, newest) == RULE


def test_a_chosen_selector_is_kept_follows_an_update_and_is_not_swapped_when_deleted(project):
    (first,) = project.runs("selector")
    finished(project, SelectorSpec(spec_of(first).plants, ("vigour",), n_folds=2, network=spec_of(first).network))
    page = opened(FIELD_LIST)
    labelled(page.selectbox, "Selector").select(first.id)
    shown(page, FIELD_LIST)
    saved = project.draft("plants", PlantFiles)
    plants = saved.files[0].read(project.files)
    project.save_draft("plants", saved.with_current(with_ticks(saved.files[0], plants, {plants.labels.index[0]: None})))
    page = opened(FIELD_LIST)
    assert labelled(page.selectbox, "Selector").value == first.id and warned(page, "Out of date")
    labelled(page.button, UPDATE).click()
    shown(page, FIELD_LIST)
    run_queued(project)
    successor = project.job(labelled(shown(page, FIELD_LIST).selectbox, "Selector").value)
    assert successor != first and spec_of(successor).traits == CANE_TRAITS and not warned(page, "Out of date")
    project.remove(first)
    project.remove(successor)
    assert warned(shown(page, FIELD_LIST), "has been deleted") and not page.metric


def test_looking_at_any_tab_of_an_older_or_a_newer_ranking_stores_nothing(project):
    (older,) = project.runs("families")
    project.save_draft(quota_draft(older), QuotaRule(top_share=0.29, picked=("gone",), typed={"lost": 2}))
    newer = finished(project, FamiliesSpec(project.data().spec, ("yield", "smut")))
    before = drafts(project)
    for page in every_tab("families", run=newer.id):
        assert not page.error and not warned(page, "Out of date")
    assert warned(opened(QUOTAS, run=older.id), "which this ranking does not have")
    assert drafts(project) == before


def test_next_seasons_sheet_draws_a_question_and_a_file_can_be_removed_and_restored(project):
    saved = project.draft("plants", PlantFiles)
    plants = saved.files[0].read(project.files)
    ticked = with_ticks(saved.files[0], plants, dict.fromkeys(plants.labels.index[:5]))
    project.save_draft("plants", saved.with_current(ticked))
    page = opened(RECORDS)

    def upload(table):
        page.file_uploader[0].upload("scoring_sheet.csv", table.to_csv(index=False).encode(), "text/csv")
        assert warned(shown(page, RECORDS), "whether the new file is a correction")

    def undecided_after(label):
        labelled(page.button, label).click()
        shown(shown(page, RECORDS), RECORDS)
        return labelled(page.metric, "Undecided").value

    upload(PLANTS.assign(vigour=3))
    assert project.draft("plants", PlantFiles).files == (ticked,)
    assert undecided_after("A new season") == "0"
    assert undecided_after("Remove") == "5"
    upload(PLANTS[::-1])
    assert undecided_after("A correction of ` scoring_sheet.csv") == "5"
    assert undecided_after("Restore") == "0"
    assert len(project.draft("plants", PlantFiles).files) == 2


def test_a_typo_that_was_excluded_stays_out_of_the_ranking(project):
    plots = PLOTS.assign(**{"yield": (PLOTS["yield"] + 20).round()})
    plots.loc[5, "yield"] = 169
    confirm(project, plots)
    record = DataHistory(project).snapshot(2).plots.values["yield"].idxmax()
    state(project, Exclusions("yield", (record,)))
    page = visit("families")
    result = rank(project, page)
    assert any("You excluded 1 plot" in caption.value for caption in page.run().caption)
    without = finished(project, FamiliesSpec(plot_data(plots.drop(5), project.files), ("yield",), screened=False))
    assert result.set_aside.empty and result.summary.records == 35
    pd.testing.assert_frame_equal(result.families, stored_result(project, without).families)


def test_a_spoilt_trait_is_named_and_no_other_takes_its_place(project):
    confirm(project, PLOTS.assign(**{"yield": PLOTS["yield"].astype(str).mask(PLOTS.index == 3, "5o")}))
    page = visit("families")
    assert warned(page, "which you chose before") and labelled(page.multiselect, "Traits").value == []


def test_a_stated_optimum_and_checks_reach_the_ranking_and_a_direction_the_weights(project):
    state(project, TraitDirection("yield", "optimum", 49.0))
    state(project, TraitDirection("smut", "less"))
    state(project, NamedChecks(("L007",)))
    start_update(project)
    run_queued(project)
    result = stored_result(project, project.runs("families")[0])
    assert result.summary.spec.target == Target("optimum", 49.0)
    assert (result.summary.mean + result.effects - 49).abs().is_monotonic_increasing
    page = opened(RANKING)
    table = next(table.value for table in page.dataframe if "gain_over_checks" in table.value)
    assert table["family"].tolist() == ["L007", *result.effects.index]
    labelled(page.multiselect, "Traits").select("smut").run()
    assert [labelled(page.number_input, f"Weight of ` {trait}").value for trait in ("yield", "smut")] == [0, -1]
