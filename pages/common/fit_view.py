"""A fitted mixed model: its terms, whether it converged, and its variances."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.prediction import with_squared_unit
from gs_core.features.trials import FitSummary, formula_in_words, term_word
from pages.common.display import show_table
from pages.common.messages import for_page


def fit_view(fit: FitSummary, save_as: str = "", unit: str = "") -> None:
    """Show a fit's formula, its variance components, and how REML went. `unit` is the trait's, if it is known."""
    st.code(formula_in_words(fit.model), language=None, wrap_lines=True)
    table = pd.DataFrame({"variance": fit.variances, "se": fit.standard_errors}, dtype=float)
    number = st.column_config.NumberColumn
    columns = {
        "variance": number(with_squared_unit(tr("Variance"), unit), format="%.5g"),
        "se": number(tr("Standard error"), format="%.3g"),
    }
    show_table(
        table.rename(term_word).rename_axis("term").reset_index(),
        {"term": tr("Term"), **columns},
        save_as=save_as or tr("variances"),
    )
    steps = Message("reml.steps", count=fit.iterations)
    records = Message("count.records", count=fit.records)
    remarks = []
    if fit.converged:
        remarks.append(Message("reml.converged_in", steps=steps, records=records))
    else:
        warning = Message("reml.not_converged_in", steps=steps, records=records)
        st.warning(for_page(warning), icon=":material/warning:")
    if (table["variance"] == 0).any():
        remarks.append(Message("reml.zero_is_normal"))
    remarks += [
        Message("term.left_out_because", term=term_word(term), reason=reason) for term, reason in fit.left_out.items()
    ]
    st.caption(" ".join(for_page(remark) for remark in remarks))
