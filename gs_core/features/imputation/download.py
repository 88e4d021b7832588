"""The imputed genotypes as a file for the browser."""

import io

from gs_core.domain.genotypes import blocks
from gs_core.features.common.spreadsheets import inert
from gs_core.features.data import DataSpec, Files
from gs_core.features.imputation.dosage_file import dosage_writer
from gs_core.features.imputation.kept import imputation_of

# A download is held in memory, at about a byte a dosage.
MOST_DOWNLOADED = 300_000_000


def imputed_file(data: DataSpec, files: Files) -> bytes:
    """Write the kept imputation of these data as a gzipped CSV file, in which no name turns into a formula."""
    genotypes = imputation_of(data, files).genotypes
    file = io.BytesIO()
    with dosage_writer(file, genotypes, lambda name: str(inert(name))) as write:
        for rows in blocks(*genotypes.dosages.shape):
            write(genotypes.dosages[rows])
    return file.getvalue()
