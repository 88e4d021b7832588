"""Who may do what in a project. Every question goes to the database, so that a right ends when it is taken away."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.store.database import Database

# Whoever has the workspace without signing in could read its folder anyway, and so owns every project.
LOCAL = "local"
VIEWER, EDITOR, OWNER = ROLES = ("viewer", "editor", "owner")
ADDRESS = re.compile(r"[^@\s,;<>]{1,64}@[^@\s,;<>]{1,255}")
REFUSALS = {
    VIEWER: Message("access.not_shared"),
    EDITOR: Message("access.viewer_only"),
    OWNER: Message("access.owner_only"),
}


def person(address: str) -> str:
    """The name that a signed-in person goes by. It can never be `LOCAL`."""
    if not ADDRESS.fullmatch(address := address.strip()):
        raise InputError(Message("access.no_address", address=address))
    # Only ASCII is folded: in Unicode, the Kelvin sign would turn into somebody else's k.
    return address.encode().lower().decode()


@dataclass(frozen=True)
class Access:
    """One actor's rights in one project."""

    database: Database
    project: str
    actor: str

    def people(self) -> dict[str, str]:
        """Each one's role, the owner first."""
        owner = self.database.rows("SELECT actor FROM projects WHERE id = ?", self.project)
        members = self.database.rows("SELECT actor, role FROM members WHERE project = ? ORDER BY actor", self.project)
        return {row["actor"]: OWNER for row in owner} | {row["actor"]: row["role"] for row in members}

    def allows(self, role: str) -> bool:
        return self.actor == LOCAL or self.people().get(self.actor) in ROLES[ROLES.index(role) :]

    def require(self, role: str) -> None:
        if not self.allows(role):
            raise InputError(REFUSALS[role if self.allows(VIEWER) else VIEWER])

    def share(self, roles: Mapping[str, str | None]) -> None:
        """None takes a person's rights away. A new owner leaves the earlier one an editor."""
        self.require(OWNER)
        with self.database.transaction() as database:
            for address, role in roles.items():
                (owner,) = database.execute("SELECT actor FROM projects WHERE id = ?", [self.project]).fetchone()
                if (actor := person(address)) == owner and role != OWNER:
                    raise InputError(Message("access.owner_needed"))
                if role is not None and role not in ROLES:
                    raise ValueError(f"there is no role {role}")
                database.execute("DELETE FROM members WHERE project = ? AND actor = ?", [self.project, actor])
                if role == OWNER:
                    database.execute("UPDATE projects SET actor = ? WHERE id = ?", [actor, self.project])
                    actor, role = owner, None if owner in (LOCAL, actor) else EDITOR
                if role:
                    database.execute("INSERT INTO members VALUES (?, ?, ?)", [self.project, actor, role])
