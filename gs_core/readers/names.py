"""The words that breeders use for columns, most telling first."""

import re
import unicodedata


def clean(cell: str) -> str:
    """A label without the differences that nobody can see: outer and no-break spaces, and how accents are composed."""
    return unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b\0").strip().replace("\u00a0", " "))


def keyword(name: str) -> str:
    """`Line ID`, `line_id` and `LineID` are one word."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).casefold())


def spelling_key(label: str) -> str:
    """The same for labels that differ only in letter case, letter width, spaces or a final dot."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def _words(text: str, *endings: str) -> tuple[str, ...]:
    return tuple(word + ending for word in text.split() for ending in ("", *endings))


LINE = (
    *_words("line genotype germplasm taxa taxon geno gen variety cultivar clone hybrid", "name", "id", "s", "code"),
    *_words("accession individual indiv ind strain", "name", "id", "s"),
    *_words("linea lignee linie linhagem genotipo genotyp variedad variete sorte designation desig"),
    *_words("seedname gid iid"),
    *_words("sample", "name", "id", "s"),
    *_words("name entryname entry entryid entryno id self"),
)
MARKER = (*_words("marker snp locus variant", "name", "id", "s"), *_words("rs rsid loci alleleid"))
FAMILY = _words("family fam cross population pop familia famille familie", "name", "id", "code", "no")
ENTRY_TYPE = _words("entrytype linetype genotypetype germplasmtype ischeck check checks iscontrol isacontrol")
ENVIRONMENT = _words("environment env ambiente environnement umwelt siteyear locyear", "name", "id", "code")
LOCATION = _words("location loc site fieldlocation place locality localidad local station", "name", "id", "code")
YEAR = _words("year yr studyyear season ano annee jahr")
TRIAL = _words("trial study experiment expt trialinstance", "name", "id", "code")
REMARKS = _words("note comment remark observation", "s")
DESIGN = (
    *_words("rep replicate replication block iblock plot row col column range pass set entry", "no", "number", "id"),
    *_words("x y fold tree plant no nr index recid date mother father male female sire dam dad mum"),
    *_words("parent1 parent2 pedigree latitude longitude trayrow trayid seedid source timestamp person"),
    *REMARKS,
)
TRAIT_NAME = _words("trait traitname variable observationvariablename measure measurement character parameter")
VALUE = _words("value traitvalue observationvalue observed observation result phenotype score valor")
ABOUT_A_MEASUREMENT = (
    *_words("timestamp observationtimestamp date time person collector operator number devicename unit units scale"),
    *_words("method traitid variableid attachedphoto attachedvideo attachedaudio observationid observationdbid"),
    *REMARKS,
)
BREEDBASE_LABELS = (
    *_words("studyyear studyname locationname germplasmname replicate entrytype"),
    *_words("blocknumber plotnumber rownumber colnumber plantnumber"),
)
SYNONYMS = _words("synonym germplasmsynonym accessionsynonym alias", "s")
MOTHER = _words("mother female femaleparent dam mum parent1 p1 par1 seedparent mae madre", "id", "name", "accession")
FATHER = _words("father male maleparent sire dad parent2 p2 par2 pollenparent pai padre", "id", "name", "accession")
CROSS = _words("pedigree cross purdy parentage")
MAP = (
    *_words("chr chrom chromosome lg linkagegroup pos position bp cm mb positionbp positioncm"),
    *_words("allele alleles ref alt strand"),
)
QUALITY = _words(
    "maf callrate missing missingrate missingness het heterozygosity pic freq frequency repavg pat mat phenotype"
)
SUMMARY_ROW = _words(
    "total totals mean means average grandmean grandtotal trialmean sum lsd lsd005 lsd05 lsd5 cv sed se sem"
)
ROW_LABELS = {
    "experiment": TRIAL,
    "replicate": _words("rep replicate replication repeticao repeticion", "no", "number", "id"),
    "block": _words("block iblock incompleteblock subblock set bloco bloque bloc", "no", "number", "id"),
    "row": _words("row range fila", "no", "number", "id"),
    "column": _words("col column pass range coluna columna", "no", "number", "id"),
    "plot": _words("plot parcela", "no", "number", "id"),
    "plant": _words("plant tree seedling stool planta", "no", "number", "id"),
    "cycle": _words("cycle cropcycle ratoon harvest cut corte", "no", "number"),
}
CHECK_VALUE = re.compile(r"(?!non?|not).*(check|chk|control|standard|testigo|testemunha).*|c|x|yes|y|true|1")
PARENT_VALUE = re.compile(r"(?!non?|not).*(parent|founder|progenitor).*|p")
DECISION = _words("decision selected select selection keep kept chosen decisao selecionado seleccionado")
SELECTED = _words("1 select selected sel s keep kept k yes y true sim si selecionado seleccionado")
DISCARDED = _words("0 discard discarded d drop dropped reject rejected cull culled no n false nao descartado")
YEAR_VALUE = r"((?:19|20|21)[0-9]{2})"
MATURITY_GROUP = _words("maturitygroup mg matgroup")
PLANTING = (
    *_words("planting sowing plant sow seeding", "date"),
    *_words("dateplanted datesown planted sown siembra plantio"),
)
HARVEST = (*_words("harvest", "date", "datenominal"), *_words("dateharvested harvested cosecha colheita"))
PREVIOUS_HARVEST = _words("previousharvest lastharvest priorharvest ratoonstart", "date")
MANAGEMENT = re.compile(
    r"irrig|nitrogen|nrate|fertili|density|seedrate|spacing|tillage|previouscrop|treatment|management"
)
NO_MEASURE = _words("lat lon long elevation altitude horizon layer depth hzname dap das daysafterplanting week")
SOIL_PROPERTY = re.compile(r"clay|sand|silt|soil|organic|bulkdensity|^(ph|om|cec)$")
SOIL_TOP = _words("top upper from depthtop topdepth upperdepth depthfrom hzdept", "cm", "r")
SOIL_BOTTOM = _words("bottom lower to depthbottom bottomdepth lowerdepth depthto hzdepb", "cm", "r")
SOIL_DEPTH = _words("depth depthrange layer horizon", "cm")
_DEGREES, _DEPTHS = ("c", "degc", "f", "degf"), ("mm", "mmday", "in", "inch", "inches")
WEATHER = {
    "tmax": (
        *_words("tmax t2mmax maxt tempmax maxtemp temperaturemax maxtemperature temperature2mmax tx", *_DEGREES),
        "temperaturamaximanahoraant",
    ),
    "tmin": (
        *_words("tmin t2mmin mint tempmin mintemp temperaturemin mintemperature temperature2mmin tn", *_DEGREES),
        "temperaturaminimanahoraant",
    ),
    "tmean": (
        *_words("tmean t2m tavg meantemp tempmean temp temperature airtemperature temperature2m", *_DEGREES),
        *_words("temperature2mmean temperaturadoarbulbosecohoraria"),
    ),
    "rain": (
        *_words("precipitationsum precipitation prcp precip prec prectotcorr prectot", *_DEPTHS),
        *_words("rain rainfall rainsum precipitacaototalhorario", *_DEPTHS),
    ),
    "radiation": (
        *_words("radiation radn srad solar solarradiation dailysolarradiation allskysfcswdwn", "mj", "mjm2"),
        *_words("shortwaveradiation shortwaveradiationsum radiacaoglobal"),
    ),
    "humidity": _words("humidity rh rh2m relativehumidity relativehumidity2m umidaderelativadoarhoraria", "mean"),
    "dew-point": _words("dewpoint tdew t2mdew dewpoint2m dewpoint2mmean temperaturadopontodeorvalho", *_DEGREES),
    "vapour-pressure": _words("vp vapourpressure vaporpressure", "pa", "hpa", "kpa"),
    "vpd": _words("vpd vaprdeficit vapourpressuredeficit vaporpressuredeficit", "kpa"),
    "day-length": _words("daylength dayl photoperiod daylightduration", "h"),
}
