import re

import pandas as pd
from playwright.sync_api import expect

from gs_core.domain.catalogues import catalogue
from tests.browser.axe import add_axe, serious_findings
from tests.browser.machine import new_visitor
from tests.browser.steps import choose, click, download, open_tab, settle
from tests.foreign_words import foreign_words

# What is on the screen, what only a screen reader says, and the cells of tables. An icon's text is its name.
SHOWN = """() => {
    const texts = [document.title];
    const walker = document.createTreeWalker(document.querySelector('[data-testid=stApp]'), NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
        const place = node.parentElement;
        const isIcon = getComputedStyle(place).fontFamily.includes('Material');
        const isShown = place.checkVisibility() || place.closest('canvas');
        if (isShown && !isIcon && !place.closest('script, style')) texts.push(node.data);
    }
    for (const box of document.querySelectorAll('[placeholder]')) texts.push(box.placeholder);
    return texts;
}"""


def english_on(page):
    # The families are named HS001 and so on. A table tells screen readers that a tick is true or false.
    return foreign_words(page.evaluate(SHOWN), "pt_BR", {"hs", "true", "false"})


def test_from_families_to_a_field_list_in_portuguese_with_no_english(browser, server):
    page = new_visitor(browser, server, height=2400, locale="pt-BR")
    page.goto("/")
    expect(page.get_by_text("Famílias de cana-de-açúcar")).to_be_visible()
    settle(page)
    assert english_on(page) == {} and page.evaluate("document.documentElement.lang") == "pt-BR"
    page.locator(".st-key-demo-sugarcane button").click()
    expect(page.get_by_text(re.compile(r"A herdabilidade da média de famílias é 0,\d\d"))).to_be_visible()
    expect(page.get_by_role("heading", name="O modelo ajustado")).to_be_visible()
    page.get_by_text("Critério do ordenamento").click()
    settle(page)
    assert english_on(page) == {}

    open_tab(page, "2. Definir cotas")
    quotas = pd.read_csv(download(page, "Baixar cotas (CSV)"), sep=";", decimal=",", index_col="família")
    assert (quotas["cota"] > 0).sum() == 13 and quotas["efeito"].dtype == float
    for tab in ("Cotas", "Onde procurar", "Ficha de avaliação"):
        open_tab(page, tab)
        assert english_on(page) == {}

    open_tab(page, "3. Escolher plantas")
    assert english_on(page) == {}
    open_tab(page, "Seletor")
    expect(page.get_by_text("Histogramas de")).to_be_visible(timeout=300_000)
    settle(page)
    assert english_on(page) == {}
    open_tab(page, "Lista de campo")
    choose(page, "Descartar por", "altura_m")
    page.keyboard.press("Escape")
    page.get_by_role("spinbutton", name="for menor que").press_sequentially("2,6")
    page.keyboard.press("Enter")
    settle(page)
    add_axe(page)
    assert english_on(page) == {} and serious_findings(page, "light") == []
    listed = pd.read_csv(download(page, "Baixar lista de campo (CSV)"), sep=";", decimal=",")
    assert 2.6 <= listed["altura_m"].min() < 2.65
    taken = listed["família"].value_counts()
    assert len(listed) > 100 and (taken <= quotas["cota"][taken.index]).all()
    cells = [cell for cell in listed.to_numpy().ravel() if isinstance(cell, str)]
    assert foreign_words([*listed.columns, *cells], "pt_BR", {"hs"}) == {}


def test_a_chosen_language_overrules_the_browsers_and_lasts(browser, server, project):
    page = new_visitor(browser, server, locale="pt-BR")
    page.goto("/data")
    expect(page.get_by_role("heading", name="Dados", exact=True)).to_be_visible()
    click(page, "PT")
    page.get_by_role("menuitem", name="Español (0,5)").click()
    expect(page.get_by_role("heading", name="Datos", exact=True)).to_be_visible()
    assert project.id in page.url and page.evaluate("(0.5).toLocaleString(navigator.languages)") == "0,5"
    expect(page.get_by_text(catalogue("es")["", "Upload"][0], exact=True).first).to_be_visible()

    other = new_visitor(browser, server)
    other.goto("/data")
    expect(other.get_by_role("heading", name="Data", exact=True)).to_be_visible()
    later = page.context.new_page()
    later.goto("/")
    expect(later.get_by_role("button", name="Crear proyecto")).to_be_visible()
