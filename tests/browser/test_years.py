import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import choose, create_project, open_tab, upload


def test_years_in_names_are_proposed_and_can_be_corrected(page, tables, tmp_path):
    records = tables["phenotypes"][["line", "yield"]]
    trials = [records.assign(environment=name) for name in ("FL_2014", "FL_2015", "GA_2015")]
    pd.concat(trials).to_csv(tmp_path / "trials.csv", index=False)
    create_project(page, "Years")
    upload(page, "Phenotypes", tmp_path / "trials.csv")
    expect(page.get_by_text("3 environments · 2 locations · 2 years")).to_be_visible()
    open_tab(page, "Years and locations")
    choose(page, re.compile("Year(?! of release)"), "(none)")
    expect(page.get_by_text("3 environments · 2 locations")).to_be_visible()
    expect(page.get_by_text("2 years")).to_have_count(0)
