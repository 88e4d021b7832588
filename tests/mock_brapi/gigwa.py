"""Gigwa's dialect."""

from tests.mock_brapi.specification import Specification, is_user
from tests.mock_server import Response


class Gigwa(Specification):
    """Genotypes alone, with § in the IDs. A matrix page shrinks to `most_cells`, and variants are paged by tokens.

    One that never `expands` gives a homozygote as one allele, whatever it is asked.
    """

    kind = "gigwa"
    prefix = "/gigwa/rest/brapi/v2/"
    lacks = ("observationunits", "observations", "pedigree", "lists", "callsets", "samples", "germplasm")
    variant_set = "Barley§1§run1"
    most_cells = 1500
    expands = True

    def sign_in(self, request):
        if request.path != "/gigwa/rest/gigwa/generateToken":
            return None
        is_known = request.body.startswith(b"{") and is_user(request.json)
        return Response({"token": self.token}, 201) if is_known else Response("", 403)

    def record_id(self, kind, key):
        return f"Barley§{key}"

    def get_programs(self, filters):
        return [{"programDbId": "Barley", "programName": "Barley"}]

    def get_samples(self, filters):
        return [
            {"sampleDbId": f"Barley§{at}", "germplasmDbId": f"Barley§{line}"}
            for at, line in enumerate(self.dosages.index)
        ]

    def variant(self, marker, chromosome, position):
        return super().variant(marker, chromosome, position) | {"start": position, "variantNames": None}

    def paged(self, call, records, paging):
        if call != "variants":
            return self.envelope({"data": records}, self.pagination(call, 0, max(len(records), 1), len(records)))
        page = int(paging.get("pageToken", 0))
        rows = records[page * 20 : (page + 1) * 20]
        return self.envelope({"data": rows}, {"pageSize": 20, "nextPageToken": str(page + 1) if rows else None})

    def matrix_sizes(self, sizes):
        n_call_sets = min(sizes["CALLSETS"], 60)
        return {"CALLSETS": n_call_sets, "VARIANTS": min(sizes["VARIANTS"], self.most_cells // n_call_sets)}

    def matrix(self, body):
        response = super().matrix(body)
        response.body["metadata"]["status"] = [{"message": "VARIANTS pageSize out of bounds, set to a smaller one"}]
        return response

    def matrix_cell(self, dosage, body):
        return self.genotype(dosage, is_expanded=self.expands and body.get("expandHomozygotes"))
