"""Choosing how accuracy is measured."""

import streamlit as st

from gs_core.analyses.prediction.spec import MAX_FOLDS, MAX_REPEATS, Validation
from gs_core.data.errors import InputError
from gs_core.readers.source import Source
from gs_core.validation.splits import SCHEMES
from gs_core.workspace.projects import Project

OWN, NONE = "own", "none"
LABELS = {
    "kfold": "Random lines (kfold)",
    "within-family": "New siblings (within-family)",
    "new-families": "New families (new-families)",
    OWN: "My own folds",
    NONE: "No validation",
}


def validation_choice(project: Project, earlier: Validation | None, n_families: int, key: str) -> Validation | None:
    needed = {"within-family": 1, "new-families": 2}
    options = [name for name in LABELS if n_families >= needed.get(name, 0)]
    last = NONE if earlier is None else OWN if earlier.folds else earlier.scheme
    earlier = earlier or Validation()
    which, folds, repeats, top = st.columns([2, 1, 1, 1])
    at = options.index(last) if last in options else 0
    chosen = which.selectbox("Who is held out", options, at, LABELS.__getitem__, key=f"{key} scheme")
    if chosen == NONE:
        st.caption("Faster, but nothing will tell you how far to trust the ranking.")
        return None
    about = "nDCG@k scores the order of the k lines that are ranked highest."
    k = top.number_input("k for nDCG", 1, None, earlier.ndcg_k, placeholder="Top 10%", help=about, key=f"{key} k")
    if chosen == OWN:
        upload = st.file_uploader("Folds: a table with the columns line and fold", key=f"{key} folds file")
        file = project.files.add(Source(upload.name, upload.getvalue())) if upload else earlier.folds
        if file is None:
            raise InputError("Upload your folds, or choose another scheme.")
        st.text(f"Folds from {file.name}")
        return Validation(folds=file, ndcg_k=k)
    scheme = next(name for name in SCHEMES if name == chosen)
    usual = min(earlier.n_folds, n_families) if scheme == "new-families" else earlier.n_folds
    n_folds = folds.number_input("Folds", 2, MAX_FOLDS, usual, key=f"{key} {scheme} folds")
    about = "Each repeat draws new folds, which steadies the figures."
    n_repeats = repeats.number_input("Repeats", 1, MAX_REPEATS, earlier.repeats, help=about, key=f"{key} repeats")
    st.caption(SCHEMES[scheme])
    return Validation(scheme, n_folds, n_repeats, ndcg_k=k)
