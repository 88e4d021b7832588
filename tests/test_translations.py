"""Every text has words in every language, and they fit the English ones."""

import re
import tomllib
from collections import Counter

import pytest

from gs_core.domain.catalogues import catalogue
from tests.support import ROOT
from tests.translating import TRANSLATED, english_texts, parts

ADVICE = "Run `python -m tests.translating`, and fill in the empty entries."
BOLD = re.compile(r"\*\*([^*{}]+)\*\*")
QUOTED = re.compile(r'"([^"{}]+)"')

pytestmark = pytest.mark.parametrize("language", TRANSLATED)


@pytest.fixture(scope="module")
def english():
    return english_texts()


def pairs(english, language):
    """Each English form with its context and its translation."""
    for context, forms in english:
        for own, local in zip(forms, catalogue(language).get((context, forms[0]), ()), strict=False):
            yield context, own, local


def placeholders(template):
    return {(name, re.sub("^joined .*", "joined", spec)) for _, name, spec in parts(template) if name is not None}


def test_every_text_is_translated_and_no_entry_is_left_over(english, language):
    known = catalogue(language)
    lacking = [forms for context, forms in english if sum(map(bool, known.get((context, forms[0]), ()))) != len(forms)]
    assert len(english) > 5000 and lacking == [], ADVICE
    assert known.keys() - {(context, forms[0]) for context, forms in english} == set(), ADVICE


def test_a_translation_has_the_placeholders_and_the_markup_of_its_english(english, language):
    for context, own, local in pairs(english, language):
        assert placeholders(local) == placeholders(own), (context, own)
        assert local.count("**") == own.count("**"), (context, own)
        assert set(re.findall(r"--[a-z][\w-]+", local)) == set(re.findall(r"--[a-z][\w-]+", own)), (context, own)


def test_a_sentence_that_names_a_widget_names_it_by_its_translated_label(english, language):
    labels = {own: local for context, own, local in pairs(english, language) if not context and own[0].isupper()}
    misnamed = [
        (own, labels[label])
        for _, own, local in pairs(english, language)
        for label in (*BOLD.findall(own), *QUOTED.findall(own))
        if label in labels and labels[label].casefold() not in local.casefold()
    ]
    assert misnamed == []


def test_each_term_of_the_glossary_has_a_translation_of_its_own(language):
    terms = tomllib.loads((ROOT / "assets" / "glossary.toml").read_text(encoding="utf-8"))
    translations = Counter(catalogue(language)["", term][0] for term in terms)
    assert [local for local, count in translations.items() if count > 1] == []


def test_the_quick_start_names_widgets_that_exist(language):
    page = (ROOT / "docs" / f"inicio-rapido-{language[:2]}.md").read_text(encoding="utf-8")
    named = set(BOLD.findall(page))
    assert len(named) > 10 and named <= {forms[0] for forms in catalogue(language).values()}
