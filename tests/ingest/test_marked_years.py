"""A year keeps its meaning when a spreadsheet has marked its thousands."""

import pytest

from gs_core.features.data import DataSpec, PhenotypeFile, Source, load_dataset


@pytest.mark.parametrize("mark", [".", ",", " ", "\u00a0"])
def test_years_with_a_mark_for_thousands_are_years(project, mark):
    rows = [f"G{line};2{mark}0{year};Norte;{50 + line + year},5" for year in (26, 27) for line in range(8)]
    file = project.files.add(Source("p.csv", "\n".join(["linhagem;ano;local;produtividade", *rows]).encode()))
    plots = load_dataset(DataSpec(phenotypes=(PhenotypeFile(file),)), project.files).phenotypes.plots
    assert list(plots["year"]) == [2026] * 8 + [2027] * 8 and plots["environment"].nunique() == 2
