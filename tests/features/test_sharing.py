import io
import zipfile

import pandas as pd
import pytest

from gs_core.features.common.spreadsheets import decimals
from gs_core.features.shortlists.report import Heading, html_report, workbook
from gs_core.methods.selection.shortlist.rules import Override
from tests.support import shortlist_spec, worked_out

NAMES = ["=1+1", "B73*Mo17*x", "<b>", "</script><img src=x>"]


@pytest.fixture
def shortlist(project, tables):
    renamed = dict(zip(tables["genotypes"]["line"][-4:], NAMES, strict=True))
    tables = {
        kind: table.replace({"line": renamed}).rename(columns={"height": "Rank"}) for kind, table in tables.items()
    }
    spec = shortlist_spec(project, tables, traits=("yield", "Rank"))
    overrides = {name: Override(True, "<i>why</i>") for name in NAMES}
    return worked_out(project, spec, overrides=overrides, checks=(tables["genotypes"]["line"][0],))


def test_names_stay_text_in_the_report_and_the_workbook(shortlist):
    heading = Heading("<u>list", "=2+2", 1, "today")
    page = html_report(shortlist, heading).decode().partition("</main>")[0]
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>", "<img", "</script>"))
    assert "<td>&lt;b&gt;</td>" in page and "<td>B73*Mo17*x</td>" in page
    content = io.BytesIO(workbook(shortlist, heading))
    sheets = pd.read_excel(content, None, engine="calamine")
    chosen = shortlist.entries.query("selected")
    assert list(sheets["Shortlist"]["Line"]) == ["P01", *chosen["entry"]] and set(NAMES) < set(chosen["entry"])
    assert sheets["Shortlist"]["Rank (trait)"].to_numpy()[1:] == pytest.approx(chosen["value of Rank"])
    archive = zipfile.ZipFile(content)
    assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("values", "places"), [([1.0, 2.0], 0), ([3600.4, 3700.1, 3900.2], 0), ([0.51, 0.58, 0.66], 3)]
)
def test_numbers_show_enough_places(values, places):
    assert decimals(pd.Series(values)) == places
