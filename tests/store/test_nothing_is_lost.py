"""Random sequences of uploads, corrections, exclusions and settings, against a plain record of what the user said."""

import io

import numpy as np
import pandas as pd
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from gs_core.domain.traits import Target
from gs_core.features.data import (
    DataSpec,
    Exclusions,
    LineStatus,
    NamedChecks,
    PhenotypeFile,
    Source,
    TraitDirection,
    TrialSet,
    load_dataset,
)
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.transfer import export_project, import_project
from tests.fields import field
from tests.support import source

N_LINES = 10
N_PLOTS = 2 * N_LINES
years = st.sampled_from([2019, 2020, 2021])
lines = st.integers(0, N_LINES - 1)
plots = st.integers(0, N_PLOTS - 1)
traits = st.sampled_from(["yield", "height"])


def season(year):
    """One year's plots. Their index is their true identity, which no file holds."""
    table = field(year, N_LINES, n_reps=2, width=5)[0].assign(year=year)
    table["line"] = table["line"].str[1:].astype(int)
    table["height"] = np.random.default_rng(year).normal(90, 5, N_PLOTS)
    return table.round(2).set_axis([f"{year}/{plot}" for plot in table.index])


class Breeder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = Workspace().create(Workspace().name_like("p"))
        self.seasons = {year: season(year) for year in (2019, 2020, 2021)}
        self.uploaded = {2019}
        self.names = {line: f"Clone {line}" for line in range(N_LINES)}
        self.headings = {"yield": "yield", "height": "height"}
        self.excluded = {"yield": set(), "height": set()}
        self.checks = set()
        self.statuses = {}
        self.targets = {}
        self.region = set()
        self.confirm()

    def confirm(self):
        entries = []
        for year in sorted(self.uploaded):
            table = self.seasons[year].assign(line=self.seasons[year]["line"].map(self.names))
            entries.append(
                PhenotypeFile(self.project.files.add(source(table.rename(columns=self.headings), f"{year}.csv")))
            )
        self.project.confirm_data(DataSpec(phenotypes=tuple(entries)))
        self.plots = load_dataset(self.project.data().spec, self.project.files).phenotypes.plots
        rows = zip(self.plots["year"].astype(int), self.plots["file_row"], strict=True)
        self.records = pd.Series(self.plots.index, [self.seasons[year].index[row - 2] for year, row in rows])

    def state(self, fact):
        DataHistory(self.project).state(fact, self.project.data().spec)

    @rule(year=years)
    def add_or_remove_a_season(self, year):
        self.uploaded = (self.uploaded ^ {year}) or {year}
        self.confirm()

    @rule(year=years, plot=plots, trait=traits, seed=st.integers(0, 3))
    def correct_a_cell_and_sort_the_file(self, year, plot, trait, seed):
        if year in self.uploaded:
            self.seasons[year].loc[f"{year}/{plot}", trait] += 0.37
            self.seasons[year] = self.seasons[year].sample(frac=1, random_state=seed)
            self.confirm()

    @rule(line=lines)
    def respell_a_line(self, line):
        self.names[line] += "b"
        self.confirm()

    @rule(trait=traits)
    def retitle_a_trait(self, trait):
        self.headings[trait] = {"yield": "Grain", "height": "Altura"}[trait] if self.headings[trait] == trait else trait
        self.confirm()

    @rule(position=st.integers(0, 3 * N_PLOTS), trait=traits)
    def exclude_or_restore_a_plot(self, position, trait):
        plot = sorted(self.records.index)[position % len(self.records)]
        self.excluded[trait] ^= {plot}
        record = (self.records[plot],)
        is_out = plot in self.excluded[trait]
        self.state(Exclusions(self.headings[trait], record if is_out else (), () if is_out else record))

    @rule(line=lines)
    def name_or_unname_a_check(self, line):
        self.checks ^= {line}
        self.state(NamedChecks((self.names[line],), line in self.checks))

    @rule(line=lines, status=st.sampled_from(["kept", "dropped", None]))
    def mark_a_line(self, line, status):
        self.statuses[line] = status
        self.state(LineStatus((self.names[line],), status))

    @rule(trait=traits, wanted=st.sampled_from([Target("more"), Target("less"), Target("optimum", 70.0)]))
    def set_a_target(self, trait, wanted):
        self.targets[trait] = wanted
        self.state(TraitDirection(self.headings[trait], wanted.direction, wanted.optimum))

    @rule(year=years)
    def make_a_region_of_one_trial(self, year):
        if year in self.uploaded:
            self.region = {year}
            self.state(TrialSet("Region", tuple(self.plots.loc[self.plots["year"] == year, "trial"].unique())))

    @precondition(lambda self: self.checks)
    @rule()
    def move_to_another_computer(self):
        export_project(self.project, exported := io.BytesIO(), genotypes=False)
        self.project = import_project(Workspace(), Source("p.zip", exported.getvalue()))

    @invariant()
    def all_that_was_said_holds(self):
        present = DataHistory(self.project).present()
        facts = present.facts
        phenotypes = load_dataset(present.data, self.project.files).phenotypes
        for trait, heading in self.headings.items():
            blank = phenotypes.values.index[phenotypes.values[heading].isna()]
            assert set(blank) == set(self.records.reindex(list(self.excluded[trait])).dropna())
            assert facts.target(heading) == self.targets.get(trait)
        checks = phenotypes.lines.index[phenotypes.lines["entry_type"] == "check"]
        assert set(checks) == {self.names[line] for line in self.checks}
        assert facts.statuses == {self.names[line]: status for line, status in self.statuses.items() if status}
        in_region = self.plots["trial"].isin(facts.trial_sets.get("Region", TrialSet("")).trials)
        assert set(self.plots.loc[in_region, "year"]) == self.region & self.uploaded


def test_nothing_that_the_user_entered_is_lost():
    run_state_machine_as_test(
        Breeder, settings=settings(max_examples=5, stateful_step_count=12, phases=[Phase.generate])
    )
