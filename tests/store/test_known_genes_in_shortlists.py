"""Shortlists whose lines must carry a known gene."""

import io

import pandas as pd

from gs_core.features.data import Exclusions, Source
from gs_core.features.scoring import ScoringSpec
from gs_core.features.shortlists import Column, Requirement, gather, starting_from
from gs_core.features.trials import TrialsSpec
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.transfer import export_project, import_project
from tests.pages.driver import labelled, visit
from tests.refusals import refused
from tests.store.test_updating import (  # noqa: F401
    confirm,
    first_record,
    no_worker,
    plots,
    present_data,
    reasons,
    state,
    trained,
)
from tests.support import data_spec, finished, library_of
from tests.years import programme

# ruff: noqa: F811
GENOTYPES = programme()["genotypes"]
MARKER = next(marker for marker in GENOTYPES.columns[1:] if 0.5 < GENOTYPES[marker].mean() < 1.5)
BY_MARKER = pd.DataFrame({"gene": ["Lr1"], "marker": MARKER, "favourable allele": 0})


def list_from(project, run, model=""):
    return starting_from(Column("", run.id, "", model), library_of(project))


def allowed(project, spec):
    pool = gather(spec, library_of(project))
    is_barred = pd.concat([fault.is_broken for fault in pool.barred[:2]], axis=1).any(axis=1)
    return set(is_barred.index[~is_barred])


def test_laboratory_calls_rule_a_list_without_markers_and_follow_corrections(project, plots):
    spec = list_from(project, finished(project, TrialsSpec(present_data(project), "yield")))
    calls = pd.DataFrame({"line": ["F08-001", "F08-002", "F08-003", "F08-004"], "Lr1": ["+", "+/+", "-", ""]})
    confirm(project, plots, known_genes=calls)
    create_shortlist(project, "Rust", spec)
    page = visit("shortlists", project=project.id)
    labelled(page.selectbox, "Known gene").select("Lr1").run()
    labelled(page.button, "Require this gene").click().run()
    assert not page.exception
    spec = shortlists_of(project)[0].spec
    assert allowed(project, spec) == {"F08-001", "F08-002"}
    assert allowed(project, spec.with_requirement(Requirement.of_gene("Lr1", 2))) == {"F08-002"}
    confirm(project, plots.replace("F08-001", "Nova"), known_genes=calls.replace({"F08-001": "Nova", "+/+": "-"}))
    assert allowed(project, spec) == {"F08-001"}
    confirm(project, plots)
    with refused("shortlist.allele_unknown", name="Lr1"):
        allowed(project, spec)


def test_genes_by_marker_make_no_run_stale_and_survive_an_export_without_genotypes(project, plots):
    confirm(project, plots, genotypes=GENOTYPES)
    run = trained(project)
    confirm(project, plots, genotypes=GENOTYPES, known_genes=BY_MARKER)
    assert reasons(project, run) == []
    spec = list_from(project, run, "combined").with_requirement(Requirement.of_gene("Lr1"))
    create_shortlist(project, "Rust", spec)
    carriers = set(GENOTYPES.loc[GENOTYPES[MARKER] < 2, "line"])
    assert allowed(project, spec) == carriers
    exported = io.BytesIO()
    export_project(project, exported, genotypes=False)
    imported = import_project(Workspace(), Source("p.zip", exported.getvalue()))
    assert allowed(imported, shortlists_of(imported)[0].spec) == carriers
    state(project, Exclusions("yield", (first_record(project),)))
    assert reasons(project, run) == ["stale.exclusions"]


def test_scored_candidates_are_called_from_their_own_genotypes(project, plots):
    confirm(project, plots, genotypes=GENOTYPES, known_genes=BY_MARKER)
    run = trained(project)
    candidates = GENOTYPES.assign(line="new " + GENOTYPES["line"])
    candidates[MARKER] = candidates[MARKER].mask(candidates.index < 30)
    files = data_spec(project.files, {"genotypes": candidates})
    scores = finished(project, ScoringSpec(project.fitted(run), files, origin=run.id))
    spec = list_from(project, scores, "combined").with_requirement(Requirement.of_gene("Lr1"))
    assert allowed(project, spec) == set(candidates.loc[candidates[MARKER] < 2, "line"])
