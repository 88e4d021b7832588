"""Ties widgets to a shortlist's working copy. Each widget shows what is stored, and stores only its change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from gs_core.features.shortlists import Rules, merged_choice, with_limit, with_overrides, without_overrides
from gs_core.store.shortlists import Shortlist

# The keyword arguments of a widget: its key, and the callback that stores its value.
Binding = dict[str, Any]


@dataclass(frozen=True)
class Editor:
    """Changes the rules of one shortlist's working copy."""

    shortlist: Shortlist

    @property
    def rules(self) -> Rules:
        """The rules as they stood when the page began to be drawn."""
        return self.shortlist.spec.rules

    def change(self, edit: Callable[[Rules], Rules]) -> None:
        """Apply an edit to the rules as they are now stored."""
        self.shortlist.edit(lambda spec: replace(spec, rules=edit(spec.rules)))

    def bind(self, name: str, value: object, edit: Callable[[Rules, Any], Rules]) -> Binding:
        """Make a widget show `value`, and store a new value by `edit`. `name` tells it from the other widgets."""
        key = f"{self.shortlist.id} {name}"
        st.session_state[key] = value

        def store() -> None:
            self.change(lambda rules: edit(rules, st.session_state[key]))

        return {"key": key, "on_change": store}

    def bind_choices(
        self, name: str, read: Callable[[Rules], Iterable[str]], edit: Callable[[Rules, list[str]], Rules]
    ) -> Binding:
        """Bind a choice of several names, keeping what somebody else has added or removed since it was drawn."""
        shown = list(read(self.rules))

        def merge(rules: Rules, chosen: list[str]) -> Rules:
            return edit(rules, merged_choice(shown=shown, chosen=chosen, stored=read(rules)))

        return self.bind(name, shown.copy(), merge)

    def bind_field(self, field: str) -> Binding:
        """Bind a widget to the field of `Rules` that has this name."""
        return self.bind(field, getattr(self.rules, field), lambda rules, value: replace(rules, **{field: value}))

    def bind_limit(self, trait: str, field: str) -> Binding:
        """Bind a widget to the field of a trait's `Limit` that has this name."""

        def edit(rules: Rules, value: Any) -> Rules:
            return with_limit(rules, trait, replace(rules.limit(trait), **{field: value}))

        return self.bind(f"limits {field} {trait}", getattr(self.rules.limit(trait), field), edit)

    def force(self, entries: list[str], reason: str, *, keep: bool) -> None:
        """Force entries onto the list or off it, in the visitor's name."""
        actor = self.shortlist.project.workspace.actor
        self.change(lambda rules: with_overrides(rules, entries, keep=keep, reason=reason, actor=actor))

    def release(self, entries: list[str]) -> None:
        """Leave entries to the rules again."""
        self.change(lambda rules: without_overrides(rules, entries))
