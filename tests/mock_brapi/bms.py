"""The dialect of the Breeding Management System."""

from tests.mock_brapi.specification import Specification, is_user
from tests.mock_server import Response


class Bms(Specification):
    """It has the crop in its address, its pedigree as a search, and no genotypes. Pages may start at `first_page`."""

    kind = "bms"
    prefix = "/bmsapi/barley/brapi/v2/"
    largest_size = 100
    lacks = ("pedigree", "variantsets", "variants", "callsets", "calls", "search/allelematrix")
    searching = "saved with 200"
    first_page = 0

    def sign_in(self, request):
        if request.path != "/bmsapi/brapi/v2/token":
            return None
        if request.body.startswith(b"{") and is_user(request.json):
            return Response({"access_token": self.token, "expires_in": 1_800_000_000_000})
        return Response({"errors": [{"fieldNames": [], "message": "Bad credentials"}]}, 401)

    def paged(self, call, records, paging):
        if int(paging.get("pageSize", 0)) > self.largest_size:
            message = f"Page size must between 1 and {self.largest_size}."
            return Response({"errors": [{"message": message}]}, 400)
        page = max(int(paging.get("page", 0)) - self.first_page, 0)
        return super().paged(call, records, paging | {"page": page})

    def make_list(self, lists):
        (new,) = lists
        refusals = {
            "List name already exists": new["listName"] in [made["listName"] for made in self.lists],
            "List name is too long": len(new["listName"]) > 50,
            "List description is too long": len(new["listDescription"]) > 225,
            "Invalid germplasm": not set(new["data"]) <= set(self.germplasm_ids.values()),
        }
        for text in (text for text, applies in refusals.items() if applies):
            return self.envelope({"data": []}, status=("ERROR1", text))
        return super().make_list(lists)

    def get_programs(self, filters):
        return [{"programDbId": row["programDbId"], "name": row["programName"]} for row in super().get_programs({})]

    def get_studies(self, filters):
        seasons = {row["seasonDbId"]: row for row in self.get_seasons({})}
        return [study | {"seasons": [seasons[study["seasons"][0]]]} for study in super().get_studies(filters)]

    def unit(self, plot):
        unit = super().unit(plot)
        for level in unit["observationUnitPosition"]["observationLevelRelationships"]:
            level["levelName"] = {"rep": "REP_NO", "block": "BLOCK_NO", "plot": "PLOT"}[level["levelName"]]
        return unit

    def germplasm(self, line):
        return super().germplasm(line) | {"pedigree": None}
