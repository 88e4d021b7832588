"""Collects every English text that a reader may meet, and brings the other languages' catalogues into line with them.

`python -m tests.translating` adds an empty entry for each new or changed text, and removes those no longer used.
"""

import ast
import re
import string
import tomllib
from pathlib import Path

import jinja2
from babel.messages import Catalog
from babel.messages.pofile import write_po

from gs_core.domain.catalogues import catalogue
from gs_core.domain.language import LANGUAGES

ROOT = Path(__file__).resolve().parents[1]
TRANSLATED = [language for language in LANGUAGES if language != "en"]
# By the name of the function, how many of its first arguments are English texts.
MARKERS = {"tr": 1, "phrase": 1, "tr_count": 2, "tr_as": 2}
HEADER = """# Winnow in {name}. These translations are model-made: corrections by breeders are welcome.
# docs/languages.md says how to make one, and which terms are used."""


def _read(path):
    return path.read_text(encoding="utf-8")


def _entry(function, texts):
    return (texts[0], texts[1:]) if function == "tr_as" else ("", texts)


def _of_messages():
    for (place, id), forms in catalogue("en").items():
        has_words = any(re.search("[A-Za-z]", text) or "joined" in (spec or "") for text, _, spec in parts(*forms))
        if place != "command line" and has_words:
            yield f"{id} hint" if place else id, forms


def _of_code(path):
    calls = [node for node in ast.walk(ast.parse(_read(path))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        function = getattr(call.func, "id", "")
        given = call.args[: MARKERS.get(function, 0)]
        if given and all(isinstance(text, ast.Constant) for text in given):
            yield _entry(function, tuple(text.value for text in given))


def _of_template(path):
    for call in jinja2.Environment().parse(_read(path)).find_all(jinja2.nodes.Call):
        function = getattr(call.node, "name", "")
        given = call.args[: MARKERS.get(function, 0)]
        if given and all(isinstance(text, jinja2.nodes.Const) for text in given):
            yield _entry(function, tuple(text.value for text in given))


def _of_glossary(path):
    for term, meaning in tomllib.loads(_read(path)).items():
        yield from [("", (term,)), ("", (meaning,))]


def _of_lessons(path):
    for lesson in tomllib.loads(_read(path)).values():
        labels = [text for own in lesson["controls"].values() for text in (own["label"], *own.get("options", ()))]
        texts = [lesson["title"], lesson["text"], *labels, lesson["question"], *lesson["answers"], *lesson["feedback"]]
        yield from [("", (text,)) for text in texts]


def _of_tables(path):
    listed = tomllib.loads(_read(path))
    yield from [("column", (name,)) for name in listed["columns"]]
    yield from [("example", (name,)) for name in listed["examples"]]
    yield from [("code", (code,)) for codes in listed["codes"].values() for code in codes]


def parts(*templates):
    """Each stretch of text in the templates, with the name and the format of the placeholder after it."""
    return [part[:3] for template in templates for part in string.Formatter().parse(template)]


def english_texts():
    """By the context and the English forms of each text, the first file that has it."""
    found = dict.fromkeys(_of_messages(), "")
    readers = {
        "pages/**/*.py": _of_code,
        "gs_core/**/*.py": _of_code,
        "gs_core/**/*.html": _of_template,
        "gs_core/translations/tables.toml": _of_tables,
        "assets/glossary.toml": _of_glossary,
        "assets/lessons.toml": _of_lessons,
    }
    for pattern, texts_of in readers.items():
        for name in sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)):
            for text in texts_of(ROOT / name):
                found.setdefault(text, name)
    return found


def write_catalogue(language, known, texts):
    """Write an entry for each of the texts, with the translation that `known` has for its context and first form."""
    entries = Catalog(header_comment=HEADER.format(name=LANGUAGES[language]), fuzzy=False)
    for (context, forms), file in texts.items():
        words = known.get((context, forms[0]), ("",) * len(forms))
        id, translation = (forms, words) if len(forms) > 1 else (forms[0], words[0])
        entry = entries.add(id, translation, [(file, None)] if file else [], context=context or None)
        entry.flags.clear()
    with (ROOT / f"gs_core/translations/{language}.po").open("wb") as file:
        fields = [f"Language: {language}", "Content-Type: text/plain; charset=utf-8"]
        fields.append("Plural-Forms: nplurals=2; plural=(n != 1);")
        header = "".join(f'"{field}\\n"\n' for field in fields)
        file.write(f'{entries.header_comment}\nmsgid ""\nmsgstr ""\n{header}\n'.encode())
        write_po(file, entries, width=120, omit_header=True)


if __name__ == "__main__":
    for language in TRANSLATED:
        write_catalogue(language, catalogue(language), english_texts())
