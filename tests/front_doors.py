"""A contract for import-linter that holds for every feature, so that a new one needs no entry of its own."""

import re

from importlinter import Contract, ContractCheck, output

# Figures, reports and flags need Plotly or Typer, which a feature's __init__ must not import.
INNER_MODULE = re.compile(r"gs_core\.features\.(?!common\.)(\w+)\.(?!\w*(?:figures|flags|report)$)[\w.]+")


class FrontDoors(Contract):
    """Code outside a feature's folder imports none of its inner modules."""

    def check(self, graph, verbose):
        breaches = [
            f"{importer} -> {module}"
            for module in graph.modules
            if (inner := INNER_MODULE.fullmatch(module))
            for importer in graph.find_modules_that_directly_import(module)
            if not f"{importer}.".startswith(f"gs_core.features.{inner[1]}.")
        ]
        return ContractCheck(kept=not breaches, metadata={"breaches": sorted(breaches)})

    def render_broken_contract(self, check):
        for breach in check.metadata["breaches"]:
            output.print_error(breach)
