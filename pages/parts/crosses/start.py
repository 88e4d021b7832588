"""What the Crosses page opens with."""

from gs_core.analyses.crosses.spec import CrossesSpec
from gs_core.analyses.prediction.spec import PredictionSpec
from gs_core.workspace.projects import Project
from pages.parts.launching import launched


def starting_point(project: Project) -> tuple[tuple[str, ...], dict[str, float]]:
    """Parents by name, or none for the best lines, and what one unit of each trait is worth."""
    if earlier := project.draft("crosses", CrossesSpec):
        return earlier.parents, earlier.weights
    for trained in launched(project, PredictionSpec)[:1]:
        return (), {trained.traits[0]: -1.0 if trained.traits[0] in trained.lower_is_better else 1.0}
    return (), {}
