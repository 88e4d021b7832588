"""What a folder of page code declares in its `__init__`, as `ROUTES`, to get its pages into the menu."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Route:
    """A page at the address `name`, drawn by the `script` in its folder. The menu is in order of `place`.

    `icon` is a Material symbol. `shows` has, for each kind of analysis whose runs the page shows, the part of the
    address that names a run.
    """

    name: str
    place: int
    icon: str
    script: str = "page.py"
    shows: dict[str, str] = field(default_factory=dict)
