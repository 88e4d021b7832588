import io
import zipfile

import pandas as pd
import pytest

from gs_core.ingest.source import Source
from gs_core.store.transfer import export_project, import_project
from tests.pages.driver import labelled, visit
from tests.support import source, stored_result
from tests.whole_project import with_genomic_runs


@pytest.fixture
def full(project, mapped):
    return with_genomic_runs(project, mapped)


def moved(project, genotypes):
    export_project(project, content := io.BytesIO(), genotypes=genotypes)
    copy = import_project(project.workspace, Source("p.zip", content.getvalue()))
    for ours, theirs in zip(copy.jobs(), project.jobs(), strict=True):
        imported = stored_result(copy, ours).encoded().all_tables
        for name, table in stored_result(project, theirs).encoded().all_tables.items():
            pd.testing.assert_frame_equal(imported[name], table, check_exact=True)
    return copy, zipfile.ZipFile(content)


def test_runs_of_every_step_travel_and_come_back_to_life_with_the_genotypes(full, mapped):
    assert moved(full, genotypes=True)[0].files.held() == full.files.held()
    copy, archive = moved(full, genotypes=False)
    uploads = [archive.read(name) for name in archive.namelist() if name.startswith("uploads/")]
    assert {own[:4] for own in uploads} == {b"line", b"mark", b"PAR1"} and len(uploads) == 4
    assert source(mapped["genotypes"]).sha256 not in copy.files.held()

    def totals():
        return next(own.value for own in visit("shortlists", project=copy.id).markdown if "on the list" in own.value)

    for step, column in (("crosses", "parent_1"), ("plan", "female"), ("set", "cdmean")):
        assert column in visit("crosses", project=copy.id, step=step).dataframe[0].value
    assert "did not come with" in visit("data", project=copy.id).error[0].value
    page = visit("results", project=copy.id, scores=copy.runs("scoring")[0].id)
    assert "Train it again" in page.error[0].value and labelled(page.selectbox, "Scores").value
    assert "marker diversity" not in totals()
    copy.files.add(source(mapped["genotypes"]))
    assert "marker diversity" in totals() and not visit("crosses", project=copy.id).error
