"""The plants that a shortlist selects, as plants to promote."""

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plants import FIELD_LABELS
from gs_core.features.clones.numbering import ChosenPlants
from gs_core.features.families import FamiliesResult, SelectorResult, as_in_ranking
from gs_core.features.shortlists import Library, ShortlistResult, plant_names


def plants_of_shortlist(shortlist: ShortlistResult, library: Library, ranking: FamiliesResult | None) -> ChosenPlants:
    """Find the selected plants in their records. A file's labels are spelled and placed as in the `ranking`."""
    if shortlist.summary.unit != "plant":
        raise InputError(Message("clones.only_plants"))
    selected = shortlist.entries.loc[shortlist.entries["selected"], "entry"]
    column = shortlist.summary.spec.columns[0]
    result = library.run(column.run).result
    if isinstance(result, SelectorResult):
        entry = column.plants or result.summary.spec.plants
        plants = entry.read(library.files)
        keys = plants.labels.index[plant_names(plants.labels).isin(selected)]
        labels = (as_in_ranking(plants, ranking) if ranking else plants).labels
        return ChosenPlants(labels, tuple(keys), entry.file.name, entry)
    assert isinstance(result, FamiliesResult) and result.plants is not None
    labels = result.plants.rename(columns={"environment": "site"}).reindex(columns=FIELD_LABELS, fill_value="")
    is_selected = plant_names(result.plants).isin(selected)
    # Unlike the names on a shortlist, these keys do not depend on which other plants there are.
    keys = labels.astype(str).agg("\t".join, axis=1)
    return ChosenPlants(
        labels.set_axis(keys)[~keys.duplicated().to_numpy()], tuple(keys[is_selected].unique()), "trial"
    )
