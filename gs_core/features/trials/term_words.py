"""A stored fit's terms and formula, in the reader's language."""

import re

from gs_core.domain.messages import tr
from gs_core.features.common.table_words import code_word

FORMULA = re.compile("fixed: (?P<fixed>.*); random: (?P<random>.*)", re.DOTALL)
COVARIATE = " (covariate)"


def term_word(term: str) -> str:
    """Translate the name of one term of a model. That of a covariate is the user's, and stays."""
    if term.endswith(COVARIATE):
        return tr("{trait} (covariate)", trait=term.removesuffix(COVARIATE))
    return code_word(term)


def formula_in_words(formula: str) -> str:
    """Translate a fit's `model`, with the fixed terms on one line and the random ones on the next."""
    parts = FORMULA.fullmatch(formula)
    if parts is None:
        return formula
    fixed, random = (" + ".join(map(term_word, terms.split(" + "))) for terms in parts.groups())
    return tr("fixed: {terms}", terms=fixed) + "\n" + tr("random: {terms}", terms=random)
