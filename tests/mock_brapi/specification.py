"""A server that follows version 2.1 of the specification, and the reference server, which departs from it."""

import math
from urllib.parse import parse_qsl, unquote

import pandas as pd

from tests.mock_brapi.holdings import UNITS
from tests.mock_server import MockServer, Response

USER = "breeder"
PASSWORD = "pa55 wörd&/+"
TOKEN = "t0ken/of+the-mock=="
LABELS = {"line", "environment", "location", "year", "replicate", "block", "row", "column", "plot", "entry_type"}
LABELS |= {"treatment"}
ALLELES = ("A", "G")
NOT_FOUND = Response("ERROR - 2018-10-08T18:15:11Z - The requested object DbId is not found", 404)


def chosen(records, filters):
    """Apply filters on the records' own fields. Those of a search are plural."""
    for name, wanted in filters.items():
        field, values = (name.removesuffix("s"), set(wanted)) if isinstance(wanted, list) else (name, {wanted})
        if field.endswith(("DbId", "Name")):
            records = [record for record in records if field not in record or record[field] in values]
    return records


class Specification(MockServer):
    """Serves `tables`, which a test may replace, to whoever has the `token`. `lists` has those that it was sent.

    `searching` is how a search answers: "at once", "saved" under an ID, or "slowly", with 202 until it is ready.
    The calls that it `lacks` are not found. `withheld` has, by call, how many records it counts and never gives.
    """

    kind = "other"
    prefix = "/brapi/v2/"
    default_size = 1000
    largest_size = 1000
    lacks = ()
    searching = "at once"
    variant_set = "vs1"
    ploidy = 2

    def __init__(self, tables, **settings):
        super().__init__()
        self.token = TOKEN
        self.lists = []
        self.searches = {}
        self.withheld = {}
        vars(self).update(settings)
        self.hold(tables)

    def hold(self, tables):
        self.tables = tables
        self.plots = tables["phenotypes"].reset_index(drop=True)
        self.traits = [column for column in self.plots if column not in LABELS]
        self.sites = {str(at): site for at, site in enumerate(tables["environments"].to_dict("records"), start=11)}
        self.parents = {line: (mother, father) for line, mother, father in tables["pedigree"].to_numpy()}
        self.dosages = tables["genotypes"].set_index("line")
        names = [*self.dosages.index, *self.plots["line"], *tables["pedigree"].to_numpy().ravel()]
        self.germplasm_ids = {name: str(at) for at, name in enumerate(dict.fromkeys(names), start=38001)}
        self._records = {}

    @property
    def base(self):
        return self.url + self.prefix.rstrip("/")

    @property
    def study_ids(self):
        return tuple(self.sites)

    @property
    def writes(self):
        """The requests that are neither a GET, a search nor a sign-in."""
        posts = [request for request in self.requests if request.method != "GET"]
        return [post for post in posts if "/search/" not in post.path and not post.path.lower().endswith("token")]

    # The protocol

    def answer(self, request):
        if request.method == "POST" and (signed_in := self.sign_in(request)):
            return signed_in
        call, *rest = map(unquote, request.path.removeprefix(self.prefix).split("/"))
        route = f"search/{rest[0]}" if call == "search" else call
        if not request.path.startswith(self.prefix) or route in self.lacks:
            return NOT_FOUND
        if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
            return self.unauthorised(request)
        if call == "search":
            return self.search(request, *rest)
        if request.method == "POST" and call == "lists":
            return self.make_list(request.json)
        if request.method != "GET" or not hasattr(self, f"get_{call}"):
            return NOT_FOUND
        if rest[1:] == ["calls"]:
            return self.paged("calls", self.get_calls(request.query), request.query)
        return self.single(call, rest[0]) if rest else self.listing(call, request.query)

    def sign_in(self, request):
        """The specification has no way to sign in."""

    def unauthorised(self, request):
        return Response(f"ERROR - Missing or expired authorization token: {request.headers.get('Authorization')}", 401)

    def envelope(self, result, pagination=None, status=("INFO", "Request accepted, response successful"), code=200):
        statuses = [{"messageType": status[0], "message": status[1]}]
        metadata = {"datafiles": [], "pagination": pagination, "status": statuses}
        return Response({"metadata": metadata, "result": result}, code)

    def records(self, call, filters):
        filters = {name: value for name, value in filters.items() if not name.startswith("page")}
        key = call, str(filters)
        if key not in self._records:
            self._records[key] = self.filtered(call, getattr(self, f"get_{call}")(filters), filters)
        return self._records[key]

    def filtered(self, call, records, filters):
        return chosen(records, filters)

    def single(self, call, record_id):
        field = {"studies": "study", "variables": "observationVariable"}.get(call, call.removesuffix("s")) + "DbId"
        found = [record for record in self.records(call, {}) if record[field] == record_id]
        return self.envelope(found[0]) if found else NOT_FOUND

    def listing(self, call, filters):
        return self.paged(call, self.records(call, filters), filters)

    def paged(self, call, records, paging):
        size = min(int(paging.get("pageSize", self.default_size)), self.largest_size)
        page = int(paging.get("page", 0))
        given = records[: len(records) - self.withheld.get(call, 0)]
        rows = given[page * size : (page + 1) * size]
        return self.envelope({"data": rows}, self.pagination(call, page, size, len(records)))

    def pagination(self, call, page, size, total):
        return {"currentPage": page, "pageSize": size, "totalCount": total, "totalPages": math.ceil(total / size)}

    def search(self, request, call, search_id=None):
        if search_id is None and self.searching != "at once":
            search_id = f"search{len(self.searches)}"
            self.searches[search_id] = {"body": request.json, "is_ready": self.searching != "slowly"}
            # Some servers give the ID with the status 200.
            code = 200 if self.searching == "saved with 200" else 202
            return self.envelope({"searchResultsDbId": search_id}, code=code)
        if search_id and not self.searches[search_id]["is_ready"]:
            self.searches[search_id]["is_ready"] = True
            return self.envelope({"searchResultsDbId": search_id}, code=202)
        body = self.searches[search_id]["body"] | request.query if search_id else request.json
        return self.matrix(body) if call == "allelematrix" else self.listing(call, body)

    def make_list(self, lists):
        if not isinstance(lists, list):
            return Response("ERROR - Malformed JSON Request Object", 400)
        self.lists += lists
        return self.envelope({"data": [made | {"listDbId": str(len(self.lists))} for made in lists]})

    # Trials

    def get_programs(self, filters):
        return [{"programDbId": "p1", "programName": "Spring barley"}, {"programDbId": "p2", "programName": "Oats"}]

    def get_trials(self, filters):
        return [{"trialDbId": f"t{at}", "trialName": f"Stage {at}", "programDbId": "p1"} for at in (1, 2)]

    def get_seasons(self, filters):
        years = {site["year"] for site in self.sites.values()}
        return [{"seasonDbId": self.season_id(year), "seasonName": "Spring", "year": year} for year in years]

    def season_id(self, year):
        return str(year - 2000)

    def get_studies(self, filters):
        return [
            {
                "studyDbId": key,
                "studyName": site["environment"],
                "trialDbId": "t1" if key < "13" else "t2",
                "locationDbId": f"l{key}",
                "locationName": site["location"],
                "seasons": [self.season_id(site["year"])],
                "startDate": f"{site['planting']}T00:00:00Z",
                "endDate": f"{site['harvest']}T00:00:00Z",
            }
            for key, site in self.sites.items()
            if filters.get("programDbId", "p1") == "p1"
        ]

    def get_locations(self, filters):
        return [
            {
                "locationDbId": f"l{key}",
                "locationName": site["location"],
                "coordinates": {"type": "Feature", "geometry": {"type": "Point", "coordinates": self.point(site)}},
            }
            for key, site in self.sites.items()
        ]

    def point(self, site):
        return [site["longitude"], site["latitude"], 123]

    def plots_of(self, filters):
        """List the plots of the study that the filters name, each with its IDs."""
        study = filters["studyDbId"]
        plots = self.plots[self.plots["environment"] == self.sites[study]["environment"]].to_dict("records")
        return [plot | {"study": study, "id": f"{study}-{plot['plot']}"} for plot in plots]

    def get_observationunits(self, filters):
        units = [(self.unit(plot), plot) for plot in self.plots_of(filters)]
        if filters.get("includeObservations") == "true":
            return [unit | {"observations": self.observed(plot)} for unit, plot in units]
        return [unit for unit, _ in units]

    def unit(self, plot):
        levels = {"rep": plot["replicate"], "block": plot["block"], "plot": plot["plot"]}
        related = [{"levelName": name, "levelCode": str(code)} for name, code in levels.items()]
        return {
            "observationUnitDbId": plot["id"],
            "observationUnitName": f"Plot {plot['plot']}",
            "studyDbId": plot["study"],
            "germplasmDbId": self.germplasm_ids[plot["line"]],
            "germplasmName": plot["line"],
            "treatments": [{"factor": "fertilizer", "modality": plot["treatment"]}] if "treatment" in plot else [],
            "observationUnitPosition": {
                "entryType": plot["entry_type"].upper(),
                "observationLevel": related[-1],
                "observationLevelRelationships": related,
                "positionCoordinateX": str(plot["row"]),
                "positionCoordinateXType": "GRID_ROW",
                "positionCoordinateY": str(plot["column"]),
                "positionCoordinateYType": "GRID_COL",
            },
        }

    def get_observations(self, filters):
        return [observation for plot in self.plots_of(filters) for observation in self.observed(plot)]

    def observed(self, plot):
        """List a plot's observations. A cell that holds a list was measured on several days."""
        values = {trait: plot[trait] if isinstance(plot[trait], list) else [plot[trait]] for trait in self.traits}
        return [
            {
                "observationDbId": f"{plot['id']}-{trait}-{day}",
                "observationUnitDbId": plot["id"],
                "observationUnitName": f"Plot {plot['plot']}",
                "studyDbId": plot["study"],
                "germplasmDbId": self.germplasm_ids[plot["line"]],
                "germplasmName": plot["line"],
                "observationVariableDbId": f"v{self.traits.index(trait)}",
                "observationVariableName": self.heading(trait),
                "observationTimeStamp": f"2024-08-0{day}T14:47:23-0600",
                "value": str(value),
            }
            for trait in self.traits
            for day, value in enumerate(values[trait], start=1)
            if not pd.isna(value)
        ]

    def heading(self, trait):
        return trait

    def get_variables(self, filters):
        return [
            {"observationVariableDbId": f"v{at}", "observationVariableName": self.heading(trait)}
            | {"scale": self.scale(trait)}
            for at, trait in enumerate(self.traits)
        ]

    def scale(self, trait):
        if trait == "colour":
            categories = [{"value": "1", "label": "white"}, {"value": "2", "label": "blue"}]
            return {"dataType": "Nominal", "validValues": {"categories": categories}}
        limits = {"minimumValue": "0", "maximumValue": "200"}
        return {"dataType": "Numerical", "units": UNITS.get(trait), "validValues": limits}

    # Germplasm

    def lines_of(self, filters):
        if "studyDbId" in filters:
            return list(dict.fromkeys(plot["line"] for plot in self.plots_of(filters)))
        return list(self.germplasm_ids)

    def get_germplasm(self, filters):
        return [self.germplasm(line) for line in self.lines_of(filters)]

    def germplasm(self, line):
        return {
            "germplasmDbId": self.germplasm_ids[line],
            "germplasmName": line,
            "synonyms": [{"synonym": f"Old {line}", "type": "Pre-Code"}] if line.startswith("P") else [],
            "pedigree": "/".join(self.parents.get(line, ())),
        }

    def get_pedigree(self, filters):
        return [
            {
                "germplasmDbId": self.germplasm_ids[line],
                "germplasmName": line,
                "parents": [
                    {"germplasmDbId": self.germplasm_ids[parent], "germplasmName": parent, "parentType": role}
                    for parent, role in zip(self.parents.get(line, ())[::-1], ("MALE", "FEMALE"), strict=False)
                    if filters.get("includeParents") in (True, "true")
                ],
            }
            for line in self.lines_of(filters)
        ]

    # Genotypes

    def record_id(self, kind, key):
        return f"{kind}-{key}"

    def get_variantsets(self, filters):
        n_samples, n_markers = self.dosages.shape
        sizes = {"callSetCount": n_samples, "variantCount": n_markers}
        return [{"variantSetDbId": self.variant_set, "variantSetName": "50K array"} | sizes]

    def get_variants(self, filters):
        return [self.variant(*row) for row in self.tables["map"][["marker", "chromosome", "position"]].to_numpy()]

    def variant(self, marker, chromosome, position):
        return {
            "variantDbId": self.record_id("variant", marker),
            "variantNames": [marker],
            "referenceName": str(chromosome),
            "start": position - 1,
            "end": position,
            "referenceBases": ALLELES[0],
            "alternateBases": [ALLELES[1]],
        }

    def get_callsets(self, filters):
        return [
            {"callSetDbId": self.record_id("set", at), "callSetName": str(at), "sampleDbId": self.record_id("well", at)}
            for at in range(len(self.dosages))
        ]

    def get_samples(self, filters):
        return [
            {"sampleDbId": self.record_id("well", at), "germplasmDbId": self.germplasm_ids[line]}
            for at, line in enumerate(self.dosages.index)
        ]

    def genotype(self, dosage, alleles="01", mark="/", is_expanded=True):
        if pd.isna(dosage):
            return "."
        copies = [alleles[0]] * (self.ploidy - int(dosage)) + [alleles[1]] * int(dosage)
        return mark.join(copies if is_expanded else dict.fromkeys(copies))

    def get_calls(self, filters):
        is_expanded = filters.get("expandHomozygotes") == "true"
        return [
            {
                "callSetDbId": self.record_id("set", at),
                "variantDbId": self.record_id("variant", marker),
                "variantSetDbId": self.variant_set,
                "genotypeValue": self.genotype(dosage, ALLELES, is_expanded=is_expanded),
            }
            for marker in self.dosages
            for at, dosage in enumerate(self.dosages[marker])
        ]

    def matrix(self, body):
        """Give a page of the matrix. Its call sets are in reverse, and a matrix of qualities comes first."""
        asked = {side["dimension"]: side for side in body.get("pagination", [])}
        totals = dict(zip(("CALLSETS", "VARIANTS"), self.dosages.shape, strict=True))
        sizes = self.matrix_sizes({side: asked.get(side, {}).get("pageSize", 100) for side in totals})
        pages = {side: asked.get(side, {}).get("page", 0) for side in totals}
        windows = {side: self.window(side, pages[side], sizes[side], totals[side]) for side in totals}
        cells = self.dosages.iloc[list(windows["CALLSETS"][::-1]), list(windows["VARIANTS"])].T
        texts = [[self.matrix_cell(dosage, body) for dosage in row] for row in cells.to_numpy()]
        result = {
            "callSetDbIds": [self.record_id("set", at) for at in windows["CALLSETS"][::-1]],
            "variantDbIds": [self.record_id("variant", marker) for marker in cells.index],
            "dataMatrices": [
                {"dataMatrixAbbreviation": "GQ", "dataMatrix": [["48"] * len(row) for row in texts]},
                {"dataMatrixAbbreviation": "GT", "dataMatrix": texts},
            ],
            "pagination": [
                {"dimension": side, "page": pages[side]} | self.pagination("", pages[side], sizes[side], total)
                for side, total in totals.items()
            ],
        }
        return self.envelope(result | {"sepPhased": "|", "sepUnphased": "/", "unknownString": "."})

    def matrix_sizes(self, sizes):
        return {side: min(size, 30) for side, size in sizes.items()}

    def window(self, side, page, size, total):
        return range(total - self.withheld.get(side, 0))[page * size : (page + 1) * size]

    def matrix_cell(self, dosage, body):
        return self.genotype(dosage, mark="|", is_expanded=body.get("expandHomozygotes"))


class ReferenceServer(Specification):
    """Gives no observations by study, latitudes first, all call sets at once, and at times no paging."""

    searching = "saved"

    def get_observations(self, filters):
        return []

    def point(self, site):
        return [site["latitude"], site["longitude"]]

    def window(self, side, page, size, total):
        return range(total) if side == "CALLSETS" else super().window(side, page, size, total)

    def pagination(self, call, page, size, total):
        zeros = dict.fromkeys(("currentPage", "pageSize", "totalCount", "totalPages"), 0)
        usual = super().pagination(call, page, size, total)
        return {"programs": None, "seasons": {}, "germplasm": zeros}.get(call, usual)


def form_in(request):
    return dict(parse_qsl(request.body.decode()))


def is_user(credentials):
    return credentials == {"username": USER, "password": PASSWORD}
