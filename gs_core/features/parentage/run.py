"""Checks the recorded parents of every genotyped line, and finds its likeliest ones."""

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.features.data import Files, GenotypeSet
from gs_core.features.parentage.findings import RECORDED, with_findings
from gs_core.features.parentage.result import LINE_COLUMNS, ParentageResult, ParentageSummary
from gs_core.features.parentage.spec import ParentageSpec, load_lines
from gs_core.methods.genetics.parentage import CONTRADICTED, FITS, TRUE_F1, UNKNOWN, Parentage, find_parentage

FEW_MARKERS = 50
DECIMALS = {"error": 5, "recorded_error": 5, "margin": 2}


def run_parentage(spec: ParentageSpec, files: Files, monitor: Monitor) -> ParentageResult:
    """Judge the recorded parents, name the likeliest ones, and look for wrong samples."""
    monitor.progress(0, Message("stage.reading_genotypes"))
    loaded = load_lines(spec.data, files)
    monitor.progress(0.05, Message("stage.checking_recorded_parents"))
    parentage = find_parentage(loaded.genotypes, loaded.pedigree, Context(monitor=monitor, span=(0.1, 1)))
    lines = with_findings(parentage, loaded.pedigree).reset_index()[list(LINE_COLUMNS)]
    lines = lines.astype(dict.fromkeys(DECIMALS, float)).round(DECIMALS)
    summary = ParentageSummary(
        spec=spec,
        verdicts={verdict: int((lines["verdict"] == verdict).sum()) for verdict in (FITS, CONTRADICTED, UNKNOWN)},
        findings={str(finding): int(count) for finding, count in lines["finding"].value_counts().items() if finding},
        true_f1s=int(((lines["verdict"] == FITS) & (lines["cross"] == TRUE_F1)).sum()),
        confident=int(lines["confident"].sum()),
        noise=parentage.noise,
        markers=parentage.n_markers,
        notes=(*_reading_notes(loaded), *_notes(parentage)),
    )
    return ParentageResult(summary=summary, parents=lines, swaps=parentage.swaps, doubted_parents=parentage.doubted)


def _reading_notes(loaded: GenotypeSet) -> list[Message]:
    """Give the notes on the files, but for that on mostly missing calls, which lines on a sparse panel all get."""
    return [note for note in loaded.notes if note.id != "calls.mostly_missing"]


def _notes(parentage: Parentage) -> list[Message]:
    """Say what limits the check, and which parents' own samples are in doubt."""
    notes = []
    lines = parentage.lines
    if parentage.n_markers < FEW_MARKERS:
        notes.append(Message("parentage.few_markers", count=parentage.n_markers))
    absent = sorted(set(lines[RECORDED].to_numpy().ravel()) - set(lines.index) - {""})
    if absent:
        notes.append(Message("parentage.not_genotyped", count=len(absent), parents=absent))
    swapped = parentage.swaps[parentage.swaps["are_parents"]]
    for line, other in swapped[["line", "other"]].to_numpy():
        notes.append(Message("parentage.parents_swapped", line=line, other=other))
    doubted = parentage.doubted[~parentage.doubted["parent"].isin([*swapped["line"], *swapped["other"]])]
    if len(doubted):
        notes.append(Message("parentage.parents_in_doubt", count=len(doubted), parents=doubted["parent"]))
    return notes
