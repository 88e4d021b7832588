"""Roles in a project. Every check reads the database, so that a right ends as soon as it is taken away."""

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
    """Check an email address and turn it into the name of a signed-in actor, which can never be `LOCAL`."""
    address = address.strip()
    if not ADDRESS.fullmatch(address):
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
        """Map each person in the project to their role, the owner first."""
        owner = self.database.rows("SELECT actor FROM projects WHERE id = ?", self.project)
        members = self.database.rows("SELECT actor, role FROM members WHERE project = ? ORDER BY actor", self.project)
        return {row["actor"]: OWNER for row in owner} | {row["actor"]: row["role"] for row in members}

    def allows(self, role: str) -> bool:
        """Say whether the actor has this role or a higher one."""
        if self.actor == LOCAL:
            return True
        return self.people().get(self.actor) in ROLES[ROLES.index(role) :]

    def require(self, role: str) -> None:
        """Raise InputError unless the actor has this role or a higher one."""
        if not self.allows(role):
            missing_role = role if self.allows(VIEWER) else VIEWER
            raise InputError(REFUSALS[missing_role])

    def share(self, roles: Mapping[str, str | None]) -> None:
        """Set people's roles, by email address, in one transaction.

        A role of None removes the person. Naming a new owner makes the earlier owner an editor.
        """
        self.require(OWNER)
        with self.database.transaction() as database:
            for address, role in roles.items():
                (owner,) = database.execute("SELECT actor FROM projects WHERE id = ?", [self.project]).fetchone()
                actor = person(address)
                if actor == owner and role != OWNER:
                    raise InputError(Message("access.owner_needed"))
                if role is not None and role not in ROLES:
                    raise ValueError(f"there is no role {role}")
                database.execute("DELETE FROM members WHERE project = ? AND actor = ?", [self.project, actor])
                if role == OWNER:
                    database.execute("UPDATE projects SET actor = ? WHERE id = ?", [actor, self.project])
                    if owner not in (LOCAL, actor):
                        database.execute("INSERT INTO members VALUES (?, ?, ?)", [self.project, owner, EDITOR])
                elif role is not None:
                    database.execute("INSERT INTO members VALUES (?, ?, ?)", [self.project, actor, role])
