"""A fitted mixed model: its terms, whether it converged, and its variances."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted, quoted
from gs_core.features.trials import FitSummary
from pages.common.display import show_table
from pages.common.messages import for_page


def fit_view(fit: FitSummary, save_as: str = "variances") -> None:
    """Show a fit's formula, its variance components, and how REML went."""
    st.code(fit.model.replace("; ", "\n"), language=None, wrap_lines=True)
    table = pd.DataFrame({"variance": fit.variances, "se": fit.standard_errors}, dtype=float)
    number = st.column_config.NumberColumn
    columns = {"variance": number("Variance", format="%.5g"), "se": number("Standard error", format="%.3g")}
    show_table(table.rename_axis("term").reset_index(), {"term": "Term", **columns}, save_as=save_as)
    effort = f"{counted(fit.iterations, 'step')}, on {counted(fit.records, 'record')}"
    remarks = []
    if fit.converged:
        remarks.append(f"REML converged in {effort}.")
    else:
        st.warning(f"REML did not converge in {effort}, so the figures are approximate.", icon=":material/warning:")
    if (table["variance"] == 0).any():
        remarks.append("A variance of zero is a normal result: the data show no such differences.")
    remarks += [f"Left out: {quoted(term)}, because {reason}." for term, reason in fit.left_out.items()]
    st.caption(for_page(" ".join(remarks)))
