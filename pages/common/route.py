"""What a folder of page code declares in its `__init__`, as `ROUTES`, to get its pages into the menu."""

from dataclasses import dataclass, field

from gs_core.domain.messages import phrase

# The menu's sections follow the breeder's year. Each is given by the first place in it, and Home stands above them.
SECTIONS = {
    0: "",
    10: phrase("Data"),
    20: phrase("Analyse"),
    70: phrase("Decide"),
    90: phrase("Plan"),
    100: phrase("Learn"),
}


@dataclass(frozen=True)
class Route:
    """A page at the address `name`, drawn by the `script` in its folder. The menu is in order of `place`.

    `title` is a phrase, and `icon` a Material symbol. `shows` has, for each kind of analysis whose runs the page shows,
    the part of the address that names a run.
    """

    name: str
    title: str
    place: int
    icon: str
    script: str = "page.py"
    shows: dict[str, str] = field(default_factory=dict)

    @property
    def section(self) -> str:
        """The heading of the menu under which the page stands."""
        return SECTIONS[max(first for first in SECTIONS if first <= self.place)]
