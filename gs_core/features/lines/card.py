"""All that a project knows of one line. Each part is worked out when it is asked for."""

from functools import cached_property

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_day, local_number
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.pedigree import parents_of
from gs_core.features.advancement import stage_word
from gs_core.features.clones import origin_of
from gs_core.features.common.table_words import code_word
from gs_core.features.data import gene_calls
from gs_core.features.lines.over_seasons import OverSeasons
from gs_core.features.lines.predicted import first_fit, predictions_of
from gs_core.features.lines.records import beside_checks, trial_sheet
from gs_core.features.lines.relatives import crosses_in, relations_of
from gs_core.features.lines.sources import Run, Sources
from gs_core.features.prediction import PredictionResult

DECISION_HEADINGS = {
    "season": phrase("Season"),
    "decision": phrase("Decision"),
    "parent": phrase("Used as a parent"),
    "from_stage": phrase("From stage"),
    "to_stage": phrase("To stage"),
    "note": phrase("Note"),
    "meeting": phrase("Meeting"),
    "date": phrase("Date"),
    "who": phrase("Who"),
}


class Card:
    """The card of the line that has or had this `name`. A name that the project does not know is refused.

    Traits are asked for by their present names.
    """

    def __init__(self, name: str, sources: Sources) -> None:
        line = sources.directory.present_name(name)
        if line is None:
            raise InputError(Message("line.unknown", line=name))
        self.line = line
        self.sources = sources

    @cached_property
    def about(self) -> dict[str, str]:
        """Who the line is, by heading. What is unknown is left out."""
        dataset = self.sources.dataset
        own = self.sources.directory.lines.loc[self.line]
        plots = self.sources.plots.as_typed.plots
        years = plots.loc[plots["line"] == self.line, "year"].dropna()
        span = f"{years.min():.0f}" if len(years) else ""
        if years.nunique() > 1:
            span = tr("{first:.0f} to {last:.0f}", first=years.min(), last=years.max())
        about = {
            tr("Status"): code_word(own["status"]),
            tr("Type"): code_word(own["entry_type"]) if own["trials"] else "",
            tr("Other names"): ", ".join(self.sources.directory.other_names_of(self.line)),
            tr("Family"): own["family"],
            tr("Parents"): crosses_in(dataset.pedigree).get(self.line, ""),
            tr("Trials"): local_number(own["trials"], ","),
            tr("Years"): span,
        }
        if clone := origin_of(self.line, self.sources.facts):
            parents = f"{clone.mother or '?'} × {clone.father or '?'}" if clone.mother or clone.father else ""
            about[tr("Parents")] = about[tr("Parents")] or parents
            about[tr("Mother plant")] = clone.place
            about[tr("Withdrawn as a clone")] = clone.withdrawn
        if dataset.genotypes:
            was_scored = any((run.result.ranking["line"] == self.line).any() for run in self.sources.scores)
            about[tr("Markers")] = tr("yes") if self.line in dataset.genotyped or was_scored else tr("no")
        return {heading: str(text) for heading, text in about.items() if text}

    @cached_property
    def traits(self) -> list[str]:
        """The traits of which the line has records, with those of a Seasons run first."""
        typed = self.sources.plots.as_typed
        is_recorded = typed.values[typed.plots["line"] == self.line].notna().any()
        recorded = [trait for trait in typed.traits if is_recorded[trait]]
        return list(dict.fromkeys([*(trait for trait in self.seasons if trait in recorded), *recorded]))

    @cached_property
    def seasons(self) -> dict[str, OverSeasons]:
        """What each trait's newest Seasons run says of the line."""
        runs = self.sources.seasons
        in_order_asked = dict.fromkeys(trait for run in runs.values() for trait in run.result.summary.traits)
        return {
            self.sources.facts.trait_name(trait): OverSeasons(self.line, trait, runs[trait], self.sources)
            for trait in in_order_asked
            if trait in runs
        }

    def values(self) -> pd.DataFrame:
        """Give a row for each trait in which a Seasons run gives the line a value."""
        return pd.DataFrame(
            [{tr("Trait"): trait, **own.overall()} for trait, own in self.seasons.items() if own.has_value]
        )

    @cached_property
    def predictions(self) -> tuple[pd.DataFrame, list[Run]]:
        """The line's predictions by trait, and the runs behind them. The checks are those of its `values`."""
        checks = dict(self.sources.check_choice.by_trait)
        for trait, own in self.seasons.items():
            if own.checks:
                checks[trait] = tuple(map(self.sources.facts.line_name, own.checks))
        return predictions_of(self.line, self.sources, checks)

    @property
    def has_genomic_predictions(self) -> bool:
        """Whether the runs behind the line's predictions all had markers."""
        trained = [run.result for run in self.predictions[1] if isinstance(run.result, PredictionResult)]
        return all(result.summary.spec.data.genotypes for result in trained)

    def plot_means(self, trait: str) -> pd.DataFrame:
        """Give the line's unadjusted mean in each trial, beside the checks'. Excluded plots are in no mean."""
        plots = self.sources.plots
        trials = plots.trials_of(self.line, trait)
        checks = {*self.sources.directory.checks, *self.sources.check_choice.by_trait.get(trait, ())}
        results = beside_checks(
            plots.means(trait, trials.index),
            self.line,
            checks,
            self.sources.facts.target(trait),
            has_true_zero=bool(plots.as_typed.values[trait].min() >= 0),
        )
        return trial_sheet(results, trials)

    def adjusted_means(self, trait: str) -> pd.DataFrame:
        """Give the line's adjusted mean in each trial, beside the checks'. Empty if no Seasons run has any.

        A trial that the run lacks has a row with a note and no numbers.
        """
        if trait not in self.seasons or self.seasons[trait].name is None:
            return pd.DataFrame()
        results = self.seasons[trait].trials()
        trials = self.sources.plots.trials_of(self.line, trait)
        is_lacking = trials["counts"] & ~trials.index.isin(results.index)
        notes = [
            Message("line.not_in_run") if lacks else note
            for note, lacks in zip(trials["note"], is_lacking, strict=True)
        ]
        only_in_run = results.loc[~results.index.isin(trials.index), ["year", "location"]].assign(note="")
        trials = pd.concat([trials.assign(note=pd.Series(notes, trials.index, dtype=object)), only_in_run])
        return trial_sheet(results.drop(columns=["year", "location"]), trials)

    def has_every_trial_adjusted(self, trait: str) -> bool:
        """Say whether a Seasons run has an adjusted mean for each of the line's trials that counts."""
        if trait not in self.seasons or self.seasons[trait].name is None:
            return False
        trials = self.sources.plots.trials_of(self.line, trait)
        return bool(trials.index[trials["counts"].astype(bool)].isin(self.seasons[trait].trials().index).all())

    def plots(self) -> pd.DataFrame:
        """Give the line's plots as they were typed, with a note on those that do not count."""
        return self.sources.plots.of_line(self.line)

    @property
    def parents(self) -> list[str]:
        """The line's known parents, each once."""
        return list(dict.fromkeys(filter(None, parents_of(self.line, self.sources.dataset.pedigree))))

    def relatives(self) -> pd.DataFrame:
        """List the line and then its relatives, each with its values. Empty if it has none.

        A trait's values are those of its Seasons run or, without one, the genomic predictions.
        """
        dataset = self.sources.dataset
        relations = relations_of(self.line, dataset.pedigree, dataset.phenotypes.families)
        if not relations:
            return pd.DataFrame()
        names = pd.Index([self.line, *relations], dtype=str)
        about = self.sources.directory.lines.reindex(names)
        table = pd.DataFrame({tr("Line"): names, tr("Relation"): [Message("line.itself"), *relations.values()]}, names)
        table[tr("Its parents")] = crosses_in(dataset.pedigree).reindex(names).fillna("")
        table[tr("Status")] = about["status"].map(code_word, na_action="ignore")
        table[tr("Trials")] = about["trials"]
        for trait, own in self.seasons.items():
            table[tr("{trait} (value)", trait=trait)] = own.values_of(names)
        for trait, run in self.sources.predictions.items():
            present = self.sources.facts.trait_name(trait)
            if present not in self.seasons and (fit := first_fit(run.result, trait)):
                gebv = fit.ranking.set_index("line")["gebv"]
                in_run = [self.sources.directory.name_among(name, gebv.index) for name in names]
                table[tr("{trait} (predicted)", trait=present)] = gebv.reindex(in_run).to_numpy()
        return table.reset_index(drop=True)

    def genes(self) -> pd.DataFrame:
        """Give the line's call of each known gene, beside those of its parents."""
        if not self.sources.dataset.known_genes.names:
            return pd.DataFrame()
        name_now = self.sources.facts.line_name
        lines = dict.fromkeys([self.line, *map(name_now, self.parents)])
        calls = gene_calls(self.sources.dataset, lines, name_now).set_index("gene")
        calls["state"] = calls["state"].map(code_word)
        own = calls[calls["line"] == self.line]
        table = pd.DataFrame({tr("Call"): own["state"], tr("Copies carried"): own["copies"], tr("For"): own["trait"]})
        for parent in self.parents:
            table[tr("{line} (parent)", line=parent)] = calls.loc[calls["line"] == name_now(parent), "state"]
        table[tr("Remark")] = own["remark"]
        return table.reset_index(names=tr("Gene"))

    def gene_notes(self) -> list[Message]:
        """Name the calls that match no line, if this line lacks a call and they may therefore be its own."""
        genes = self.sources.dataset.known_genes.renamed(self.sources.facts.line_name)
        unmatched = [name for name in genes.unmatched if name != self.line]
        if not unmatched or genes.least.reindex([self.line]).notna().all(axis=None):
            return []
        return [Message("line.calls_unmatched", count=len(unmatched), lines=unmatched)]

    def decisions(self) -> pd.DataFrame:
        """Give the decisions that meetings have taken on the line, the latest first."""
        decisions = self.sources.decisions
        own = decisions.loc[decisions["line"] == self.line, list(DECISION_HEADINGS)]
        own = own.assign(date=own["date"].map(local_day), decision=own["decision"].map(code_word))
        own = own.assign(from_stage=own["from_stage"].map(stage_word), to_stage=own["to_stage"].map(stage_word))
        headings = {name: tr(heading) for name, heading in DECISION_HEADINGS.items()}
        return own.iloc[::-1].rename(columns=headings).reset_index(drop=True)

    def sheets(self) -> dict[str, pd.DataFrame]:
        """Give the whole card as the sheets of a workbook, without those that would be empty."""
        predictions, runs = self.predictions
        about: list[tuple[str, str | Message]] = [(tr("Line"), self.line), *self.about.items()]
        about += [(tr("Values of {trait}", trait=trait), own.run.citation) for trait, own in self.seasons.items()]
        about += [(tr("Predictions"), run.citation) for run in runs]
        sheets = {
            tr("Line"): pd.DataFrame(about, columns=[tr("What"), tr("Is")]),
            tr("Values"): self.values(),
            tr("By year"): _stacked({trait: own.years() for trait, own in self.seasons.items()}),
            tr("Against checks"): _stacked({trait: own.against_each_check() for trait, own in self.seasons.items()}),
            tr("Predictions"): predictions,
            tr("Adjusted means"): _stacked({trait: self.adjusted_means(trait) for trait in self.traits}),
            tr("Unadjusted plot means"): _stacked({trait: self.plot_means(trait) for trait in self.traits}),
            tr("Plots"): self.plots(),
            tr("Relatives"): self.relatives(),
            tr("Genes"): self.genes(),
            tr("Decisions"): self.decisions(),
        }
        return {name: table for name, table in sheets.items() if len(table)}


def _stacked(by_trait: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Put the traits' tables under each other, with the trait in a first column."""
    filled = {trait: table for trait, table in by_trait.items() if len(table)}
    if not filled:
        return pd.DataFrame()
    return pd.concat(filled, names=[tr("Trait")]).drop(columns=tr("Trait"), errors="ignore").reset_index(tr("Trait"))
