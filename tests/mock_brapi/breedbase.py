"""Breedbase's dialect."""

import pandas as pd

from tests.mock_brapi.specification import ALLELES, Specification, chosen, form_in, is_user
from tests.mock_server import Response

KNOWN_FILTERS = ("studyDbId", "trialDbId", "germplasmName")


class Breedbase(Specification):
    """Errors come with the status 200, fields are null, plants come among the plots, and there is no matrix.

    `call_form` is "letters", "GT" or "dosages". As T3, it gives nothing in place of a refusal. The count of a call that
    is `growing` rises with each page. Heights are measured on two plants of each plot.
    """

    kind = "breedbase"
    default_size = 10
    largest_size = 100_000
    lacks = ("search/allelematrix",)
    variant_set = "140p1"
    call_form = "letters"
    is_t3 = False
    growing = ()
    may_write = True

    def sign_in(self, request):
        if request.path != f"{self.prefix}token":
            return None
        if request.body.startswith(b"{"):
            return Response("JSON array body required", 400)
        if is_user(form_in(request)):
            return Response({"access_token": self.token, "expires_in": 7200, "userDisplayName": "A Breeder"})
        return Response(self.error(f"Incorrect Password: {request.body.decode()}").body | {"access_token": None})

    def error(self, text):
        return self.envelope(None, status=("ERROR", text))

    def unauthorised(self, request):
        if self.is_t3:
            return self.envelope({"data": []}, self.pagination("", 0, 10, 0))
        return self.envelope(None, status=("ERROR", "You must login and have permission"), code=401)

    def search(self, request, call, search_id=None):
        return Response("Gateway Time-out", 504)

    def filtered(self, call, records, filters):
        return chosen(records, {name: value for name, value in filters.items() if name in KNOWN_FILTERS})

    def pagination(self, call, page, size, total):
        return super().pagination(call, page, size, (page + 1) * size + 1 if call in self.growing else total)

    def paged(self, call, records, paging):
        if call in self.growing:
            paging = paging | {"pageSize": 50}
        return super().paged(call, records, paging)

    def make_list(self, lists):
        if not self.may_write:
            return self.envelope(None, status=("ERROR", "You must be a submitter or curator"), code=401)
        if lists[0]["listName"] in [made["listName"] for made in self.lists]:
            return self.envelope(None, status=("ERROR", "List name already exists in the database"), code=409)
        if not self.germplasm_ids.keys() >= set(lists[0]["data"]):
            return self.error("Data must have valid items existing in the database!")
        return super().make_list(lists)

    def season_id(self, year):
        return str(year)

    def heading(self, trait):
        return f"{trait}|CO_323:000000{self.traits.index(trait)}"

    def scale(self, trait):
        return super().scale(trait) | {"decimalPlaces": None, "validValues": {"min": 0, "max": 200, "categories": None}}

    def unit(self, plot):
        unit = super().unit(plot)
        unit["observationUnitPosition"] |= {
            "entryType": plot["entry_type"],
            "geoCoordinates": None,
            "positionCoordinateX": plot["column"],
            "positionCoordinateXType": "GRID_COL",
            "positionCoordinateY": plot["row"],
            "positionCoordinateYType": "GRID_ROW",
        }
        return unit | {"additionalInfo": None, "treatments": [{"factor": "No ManagementFactor", "modality": None}]}

    def plants_of(self, plot):
        if "height" not in plot:
            return []
        values = dict.fromkeys(self.traits)
        return [
            plot | values | {"id": f"{plot['id']}-plant{at}", "plant": at, "height": round(plot["height"] + gap, 2)}
            for at, gap in ((1, -1.5), (2, 1.5))
        ]

    def get_observationunits(self, filters):
        units = []
        for plot in self.plots_of(filters):
            for plant in [] if filters.get("observationUnitLevelName") == "plot" else self.plants_of(plot):
                unit = self.unit(plant)
                level = {"levelName": "plant", "levelCode": plant["plant"]}
                unit["observationUnitPosition"]["observationLevel"] = level
                unit["observationUnitPosition"]["observationLevelRelationships"].append(level)
                units.append(unit)
            units.append(self.unit(plot))
        return units

    def get_observations(self, filters):
        units = [unit for plot in self.plots_of(filters) for unit in (plot | {"height": None}, *self.plants_of(plot))]
        return [value | {"observationTimeStamp": None} for unit in units for value in self.observed(unit)]

    def germplasm(self, line):
        record = super().germplasm(line)
        return record | {"synonyms": record["synonyms"] * 11 or None, "pedigree": record["pedigree"] or "NA/NA"}

    def get_pedigree(self, filters):
        nodes = super().get_pedigree(filters)
        return [node if node["parents"] else node | {"parents": None, "pedigreeString": "NA/NA"} for node in nodes]

    def variant(self, marker, chromosome, position):
        return {
            "variantDbId": marker,
            "variantNames": marker,
            "variantSetDbId": ["140"],
            "referenceName": f"chr_{chromosome}",
            "start": position,
            "end": position + 1,
            "referenceBases": ALLELES[0],
            "alternate_bases": ALLELES[1],
        }

    def stock(self, line):
        """Give the ID and name of the stock that was genotyped. For the parents it is a tissue sample."""
        own_id = self.germplasm_ids[line]
        return (f"9{own_id}", f"Plate1_{own_id}") if line.startswith("P") else (own_id, line)

    def get_callsets(self, filters):
        return [
            dict(zip(("callSetDbId", "callSetName"), self.stock(line), strict=True))
            | {"sampleDbId": self.stock(line)[0], "additionalInfo": {"germplasmDbId": self.germplasm_ids[line]}}
            for line in self.dosages.index.unique()
        ]

    def value(self, dosage):
        if pd.isna(dosage):
            return {"letters": "", "GT": "./.", "dosages": "NA"}[self.call_form]
        forms = {"letters": self.genotype(dosage, ALLELES, ","), "GT": self.genotype(dosage), "dosages": f"{dosage:g}"}
        return forms[self.call_form]

    def get_calls(self, filters):
        return [
            dict(zip(("callSetDbId", "callSetName"), self.stock(line), strict=True))
            | {"variantDbId": marker, "variantName": marker, "genotype": {"values": self.value(dosage)}}
            for line, dosages in self.dosages.iterrows()
            for marker, dosage in dosages.items()
        ]
