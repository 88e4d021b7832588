"""The whole programme as files for colleagues: one HTML report and one workbook."""

from dataclasses import dataclass, field

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import Message, tr
from gs_core.features.common.html_pages import html_page, table_as_text
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.common.table_words import code_word, with_headings
from gs_core.features.common.wording import worded_table
from gs_core.features.seasons import figures, tables
from gs_core.features.seasons.against import MEASURES, Measure, against_table, propose_measure
from gs_core.features.seasons.result import SeasonsResult

# The report shows this many rows of a table of lines, and of one of the project's. The workbook has them all.
MOST_ROWS = 30
MOST_FURTHER_ROWS = 100
MOST_POINTS = 3000


@dataclass(frozen=True, eq=False)
class Report:
    """All that the files are written from.

    `about` has what is said of the run as a whole, by heading. `checks` has each trait's checks. `further` has the
    tables that the project adds to the run's, such as its decisions, each under a heading of up to 31 characters.
    """

    result: SeasonsResult
    project: str
    about: dict[str, str]
    checks: dict[str, list[str]]
    further: dict[str, pd.DataFrame] = field(default_factory=dict)

    def against_checks(self, measures: list[Measure]) -> dict[str, pd.DataFrame]:
        """Give the table of lines × traits in each of the measures that says anything, by its heading."""
        if not self.checks:
            return {}
        first_trait = next(iter(self.checks))
        by_heading = {
            tr(MEASURES[measure]): against_table(self.result, self.checks, measure, first_trait) for measure in measures
        }
        n_traits = len(self.checks)
        return {heading: table for heading, table in by_heading.items() if table.iloc[:, -n_traits:].count().any()}

    @property
    def described(self) -> dict[str, str]:
        """What is said of the run as a whole, with each trait's checks."""
        checks = {
            tr("Checks for {trait}", trait=trait): ", ".join(lines) for trait, lines in self.checks.items() if lines
        }
        return {tr("Project"): self.project} | self.about | checks


def html_report(report: Report) -> bytes:
    """Write the report as one file with Plotly inside, which needs no network."""
    from plotly.offline import get_plotlyjs

    result = report.result
    against = report.against_checks([propose_measure(result, report.checks), "chance_better"])
    return html_page(
        "seasons/report.html",
        project=report.project,
        about=report.described,
        notes=result.summary.notes,
        most_rows=MOST_ROWS,
        against={heading: _text(_leading(table, result)) for heading, table in against.items()},
        traits={trait: _chapter(result.of_trait(trait)) for trait in result.summary.traits},
        further={heading: _text(table.head(MOST_FURTHER_ROWS)) for heading, table in report.further.items()},
        further_rows={heading: len(table) for heading, table in report.further.items()},
        methods=Message("seasons.methods"),
        plotly=get_plotlyjs(),
    )


def _chapter(result: SeasonsResult) -> dict[str, object]:
    """Gather one trait's sentences, tables and figures for the template."""
    ((trait, summary),) = result.summary.traits.items()
    regions = tables.region_sheet(result).groupby(tr("Region"), sort=False)
    stability = tables.of_latest_year(tables.stability_sheet(result), result).dropna(subset=tr("Instability"))
    gain = tables.gain_in_words(result)
    return {
        "summary": summary,
        "target": result.summary.spec.target(trait).description,
        "adjusted": result.summary.spec.adjustments[trait].description,
        "overview": tables.verdicts_in_words(result),
        "grid": _json(figures.trial_grid(result)),
        "trials": _text(tables.trial_sheet(result)),
        "variances": _text(tables.variance_sheet(result)),
        "model": tables.model_in_words(result),
        "lines": _text(_leading(tables.line_sheet(result), result)),
        "correlations": _json(figures.correlation_map(result)) if summary.locations else None,
        "about_locations": tables.locations_in_words(summary.locations) if summary.locations else None,
        "locations": _text(tables.location_sheet(result)),
        "stability": _json(figures.performance_and_stability(stability[:MOST_POINTS])) if len(stability) else None,
        "regions": {name: _text(_leading(rows.drop(columns=tr("Region")), result)) for name, rows in regions},
        "gain": gain,
        "cohorts": _json(figures.cohort_means(result)) if gain else None,
        "estimates": _text(tables.gain_sheet(result)),
        "links": _text(tables.link_sheet(result)),
    }


def _leading(sheet: pd.DataFrame, result: SeasonsResult) -> pd.DataFrame:
    """Give the first rows of a table of lines, among the checks and the lines of the latest year."""
    return tables.of_latest_year(sheet, result).head(MOST_ROWS)


def _text(table: pd.DataFrame) -> dict[str, list]:
    """Format a table for the template, without the columns that say nothing."""
    table = worded_table(table, "page")
    says_nothing = (table.isna() | table.isin(["", code_word("candidate")])).all()
    return table_as_text(table.loc[:, ~says_nothing] if len(table) else table)


def _json(figure: go.Figure) -> str:
    return figure.update_layout(template="plotly_white").to_json()


def workbook(report: Report) -> bytes:
    """Write every table in full as an Excel workbook. The traits' rows of one kind share a sheet."""
    result = report.result
    by_trait = {trait: result.of_trait(trait) for trait in result.summary.traits}
    about: list[tuple[str, Message | str | None]] = list(report.described.items())
    for trait, of_trait in by_trait.items():
        about.append((tr("Target of {trait}", trait=trait), result.summary.spec.target(trait).description))
        about.append((tr("{trait} is adjusted for", trait=trait), result.summary.spec.adjustments[trait].description))
        about.append((tr("Gain in {trait}", trait=trait), tables.gain_in_words(of_trait)))
    about += [(tr("Note"), note) for note in result.notes]
    about.append((tr("Methods"), Message("seasons.methods")))

    sheets = {tr("About"): pd.DataFrame([row for row in about if row[1]], columns=[tr("Item"), tr("In this analysis")])}
    sheets |= report.against_checks(list(MEASURES))
    for name, sheet_of in {
        tr("Trials"): tables.trial_sheet,
        tr("Variances"): tables.variance_sheet,
        tr("Lines"): tables.line_sheet,
        tr("Locations"): tables.location_sheet,
        tr("Correlations"): tables.correlation_sheet,
        tr("Stability"): tables.stability_sheet,
        tr("Regions"): tables.region_sheet,
        tr("Gain"): tables.gain_sheet,
        tr("Links between years"): tables.link_sheet,
    }.items():
        stacked = pd.concat({trait: sheet_of(of_trait) for trait, of_trait in by_trait.items()}, names=[tr("Of trait")])
        sheets[name] = stacked.reset_index(tr("Of trait"))
    for name, table in {
        tr("Cohorts"): result.cohorts,
        tr("Head to head with checks"): result.against_checks.rename(columns={"check": tr("Check")}),
        tr("Lines by year"): result.years,
        tr("Lines in each trial"): result.means,
    }.items():
        sheets[name] = with_headings(table)
    return excel_bytes({name: table for name, table in (sheets | report.further).items() if len(table)})
