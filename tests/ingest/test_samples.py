"""The reference samples of each format, against the readings that their README states."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from gs_core.ingest.archives import with_its_set
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.reading import read_genotypes
from tests.support import missing, winnow

NA = np.nan
# Lines and markers; then calls as (marker, line, allele, copies of it), with no allele where the format names none.
GENOTYPES = {
    "vcf/cassava_tassel_beagle_DS.vcf": (
        21,
        18,
        ("S1_21594", "KBH2014_076:CA93YANXX:4:525971", "", 0.889),
        ("S1_26576", "UKG1502_022:CAAC5ANXX:6:526702", "", 1),
    ),
    "vcf/cassava_gbs.vcf": (200, 14, ("S1_14740", "1004:250060214", "", NA), ("S1_14750", "1126:250060242", "", 1)),
    "vcf/potato_tetraploid.vcf": (85, 100, ("solcap_snp_c2_36639", "W19012-14", "", 3)),
    "vcf/maize_tassel_rmvp.vcf": (10, 15, ("PZB00859.1", "A188", "A", 2), ("PZA00258.3", "4722", "G", 1)),
    "vcf_spec/passed_ploidy_001.vcf": (2, 4, ("1:61462", "HG00097", "", 2), ("2:61462", "HG00097", "", NA)),
    "vcf_spec/passed_body_samples.vcf": (2, 6, ("1:100", "HG00097", "", 1), ("1:200", "HG00096", "", NA)),
    "vcf_spec/passed_body_alt.vcf": (2, 26, ("1:100", "HG00097", "", 1), ("1:4370", "HG00096", "", 0)),
    "vcf_spec/complexfile_passed_000.vcf": (100, 27, ("1:10583", "HG00100", "", 1), ("1:30923", "HG00096", "", 2)),
    "hapmap/mdp_two_letter.hmp.txt": (281, 300, ("PZB00859.1", "33-16", "C", 2), ("PZB00859.1", "A654", "", NA)),
    "hapmap/maize_one_letter.hmp.txt": (10, 15, ("PZB00859.1", "A188", "A", 2), ("PZA00258.3", "4722", "G", 1)),
    "hapmap/four_letter.hmp.txt": (780, 20, ("S1_120931", "B14A/H95", "A", 4), ("S1_120931", "B14A/OH43", "C", 2)),
    "gapit_numeric/mdp_numeric.txt": (281, 300, ("PZB00859.1", "33-16", "", 2), ("PZB00859.1", "A654", "", 1)),
    "plink_bed/mvp.bed": (10, 15, ("PZB00859.1", "33-16", "A", 0), ("PZA00258.3", "4722", "G", 1)),
    "plink_raw/example.bed": (50, 1000, ("snp0", "per0", "A", 0), ("snp0", "per3", "A", 2)),
    "plink_raw/example.raw": (50, 1000, ("snp0", "per0", "A", 0), ("snp0", "per3", "A", 2)),
    "plink_ped/toy.ped": (
        2,
        2,
        ("rs0", "1000000000", "", NA),
        ("rs0", "1000000001", "C", 2),
        ("rs10", "1000000001", "G", 1),
    ),
    "dart/bean_one_row.csv": (
        94,
        400,
        ("24699607|F|0-10:G>T-10:G>T", "Ent96", "G", 2),
        ("24699607|F|0-10:G>T-10:G>T", "Ent36", "T", 1),
    ),
    "dart/turtle_two_row.csv": (
        250,
        150,
        ("100049687|F|0-12:A>G-12:A>G", "AA010915", "T", 2),
        ("100049698|F|0-16:C>T-16:C>T", "AA018496", "G", 2),
    ),
    "dart/turtle_silicodart.csv": (
        218,
        255,
        ("20125629", "AA010915", "present", 0),
        ("19252115", "UC_205", "present", 2),
    ),
    "dartag/potato_allele_dose.csv": (
        85,
        500,
        ("PotVar0000025", "W19012-12", "Ref", 0),
        ("PotVar0000025", "W19012-13", "Ref", 1),
    ),
    "kasp/intertek_grid.csv": (
        17,
        5,
        ("S12_7926132", "KW_2000_095.A07681", "", NA),
        ("S12_7926132", "IITA-TMS-IBA8900963.A07029", "G", 2),
    ),
    "kasp/breedbase_kasp_long.csv": (
        5,
        5,
        (0, "new_accession_1", "T", 2),
        (0, "new_accession_3", "G", 1),
        (0, "new_accession_5", "", NA),
    ),
    "kasp/lgc_sorghum_report.csv": (
        188,
        4,
        (0, "LB_0824_001_d1", "C", 1),
        (0, "LB_0824_002_d1", "-", 2),
        (0, "LB_0824_004_d1", "", NA),
    ),
    "flapjack/barley_genotype.txt": (50, 1536, ("11_10090", "MT050002", "B", 2), ("11_10307", "MT050104", "", NA)),
    "flapjack/tiny.data": (5, 5, ("MARKER1", "LINE0", "A", 2)),
    "breedbase/dosage_download.tsv": (2, 18, ("S1_21594", "KBH2014_076", "", 1), ("S1_75465", "KBH2014_1155", "", 2)),
    "breedbase/dosage_transposed.csv": (9, 3839, ("S10_14045", "1023.250060164", "", 0.2)),
    "tassel/numeric_genotype.txt": (3, 3, ("m2", "line_a", "", 1), ("m3", "line_c", "", 0.283)),
}
# How often each dosage occurs, from 0 up.
COUNTS = {
    "vcf/potato_tetraploid.vcf": [1884, 2946, 2134, 1224, 312],
    "gapit_numeric/mdp_numeric.txt": [42314, 3696, 38290],
    "plink_raw/example.bed": [14389, 24295, 10341],
    "plink_raw/example.raw": [14389, 24295, 10341],
    "dart/bean_one_row.csv": [27787, 632, 7338],
    "dart/turtle_two_row.csv": [22544, 174, 10115],
    "dart/turtle_silicodart.csv": [35915, 0, 17491],
    "dartag/potato_allele_dose.csv": [4526, 7665, 10016, 9560, 10733],
    "flapjack/barley_genotype.txt": [36723, 83, 36370],
}
# The kind and rows exported; then cells as (row from 1, column, value).
TABLES = {
    "hapmap/mdp_traits.txt": (
        "phenotypes",
        301,
        (1, "line", "811"),
        (1, "EarHT", 59.5),
        (1, "dpoll", NA),
        (2, "EarDia", 32.21933),
    ),
    "tassel/mdp_traits.txt": ("phenotypes", 301, (1, "dpoll", NA), (3, "line", "38-11"), (3, "EarDia", 37.897)),
    "tassel/mdp_phenotype.txt": ("phenotypes", 563, (1, "EarHT", 64.75), (1, "EarDia", NA), (563, "environment", "B")),
    "tassel/mdp_population_structure.txt": ("phenotypes", 286, (1, "Q1", 0.014), (2, "Q2", 0.993)),
    "breedbase/phenotype_download.csv": (
        "phenotypes",
        300,
        (1, "L chromometer value|CO_334:0002065", 88.47),
        (1, "entry_type", "check"),
        (300, "plot", 110),
    ),
    "fieldbook/database_format.csv": (
        "phenotypes",
        15,
        (1, "dry matter content|CO_334:0000092", 42),
        (6, "dry matter content|CO_334:0000092", NA),
    ),
    "fieldbook/field_import_wheat.csv": (
        "phenotypes",
        200,
        (1, "line", "Kharkof"),
        (3, "column", 3),
        (200, "plot", 200),
    ),
    "bms/sorghum_fieldbook.xls": (
        "phenotypes",
        447,
        (1, "line", "TIANDOUGOU-9"),
        (1, "GYLD", 1163.3333),
        (2, "GYLD", 1990),
    ),
    "bms/design_import.csv": ("phenotypes", 84, (1, "environment", "Laguna"), (2, "line", "2"), (84, "plot", 84)),
    "gapit_numeric/mdp_SNP_information.txt": ("map", 300, (1, "position", 157104), (300, "marker", "PZA03276.1")),
    "kasp/intertek_snp_info.csv": ("map", 5, (1, "marker", "S12_7926132"), (5, "position", 2142358)),
    "flapjack/barley_map.txt": ("map", 3957, (1, "marker", "11_20951"), (1, "chromosome", "1H"), (1, "position", 0)),
    "flapjack/tiny.map": ("map", 5, (1, "chromosome", "1H"), (5, "position", 5)),
    "plink_ped/toy.map": ("map", 2, (2, "marker", "rs10"), (2, "position", 1001)),
    "pedigree/potato_3col.csv": ("pedigree", 79, (1, "mother", NA), (3, "mother", "B40568"), (3, "father", "B24642")),
    "pedigree/cassava_breedbase.txt": ("pedigree", 963, (1, "line", "50395"), (1, "mother", NA)),
    "nasa_power/ag_year_doy.csv": (
        "weather",
        1,
        (1, "date", "1983-01-01"),
        (1, "tmean", -24.36),
        (1, "tmax", -22.7),
        (1, "humidity", 92.61),
    ),
    "nasa_power/sb_year_mo_dy.csv": (
        "weather",
        1,
        (1, "date", "1983-01-01"),
        (1, "tmean", -25.24),
        (1, "tmax", -24.88),
    ),
    "nasa_power/user_resaved_with_fill.csv": (
        "weather",
        1978,
        (1, "rain", 4.33),
        (1919, "date", "2025-04-02"),
        (1919, "radiation", NA),
    ),
    "open_meteo/daily_fahrenheit.csv": (
        "weather",
        367,
        (1, "tmax", (45.1 - 32) / 1.8),
        (1, "rain", 0.28 * 25.4),
        (367, "tmin", (51.3 - 32) / 1.8),
    ),
    "open_meteo/hourly.csv": ("weather", 15, (1, "tmin", 8.2), (15, "date", "2025-05-30")),
    "daymet/single_pixel.csv": (
        "weather",
        4015,
        (1, "tmax", 17),
        (2, "tmin", 6.5),
        (1, "radiation", 310.4 * 34560 / 1e6),
        (1, "vapour-pressure", 0.72),
    ),
    "inmet/A001_brasilia_hourly.CSV": ("weather", 31, (1, "date", "2026-01-01"), (1, "tmax", 29.4)),
}
REFUSED = {"dartag/potato_allele_counts.csv": "read counts", "inmet/A015_itapaci_gaps.CSV": "no usable weather"}
MAIZE = ("vcf/maize_tassel_rmvp.vcf", "plink_bed/mvp.bed", "hapmap/maize_one_letter.hmp.txt")


@pytest.fixture
def formats(shared):
    return shared / "formats"


def read(path):
    return read_genotypes(with_its_set(path), GenotypeOptions()).genotypes


def exported(path, folder, *flags):
    assert winnow("inspect", path, "--export", folder / "out.csv", *flags) == 0
    return pd.read_csv(folder / "out.csv", dtype={"line": str})


def test_no_sample_is_left_out(formats):
    found = {
        path.relative_to(formats).as_posix() for path in formats.glob("*/*") if path.suffix not in (".bim", ".fam")
    }
    assert {name for name in found if not name.startswith("brapi")} == {
        *GENOTYPES,
        *TABLES,
        *REFUSED,
        "pedigree/wheat_purdy.csv",
    }


@pytest.mark.parametrize("name", GENOTYPES)
def test_genotype_samples(formats, name):
    found, (n_lines, n_markers, *calls) = read(formats / name), GENOTYPES[name]
    assert found.dosages.shape == (n_lines, n_markers)
    for marker, line, allele, copies in calls:
        at = marker and (found.markers if marker in found.markers else found.places).index(marker)
        dosage = found.to_frame().iat[found.lines.index(line), at]
        assert allele in (
            "",
            found.counted_alleles and found.counted_alleles[at],
            found.other_alleles and found.other_alleles[at],
        )
        counted = not allele or allele == found.counted_alleles[at]
        assert (dosage if counted else found.ploidy - dosage) == pytest.approx(copies, nan_ok=True, abs=1e-6)
    if name in COUNTS:
        assert np.bincount(found.dosages[found.dosages >= 0]).tolist() == COUNTS[name]


@pytest.mark.parametrize("name", TABLES)
def test_table_samples(formats, tmp_path, capsys, name):
    table, (kind, n_rows, *cells) = exported(formats / name, tmp_path), TABLES[name]
    assert (json.loads(capsys.readouterr().out)["files"][0]["kind"], len(table)) == (kind, n_rows)
    assert [table.at[row - 1, column] for row, column, _ in cells] == pytest.approx(
        [cell[2] for cell in cells], nan_ok=True
    )


@pytest.mark.parametrize("name", REFUSED)
def test_samples_without_usable_data_are_refused(formats, capsys, name):
    assert winnow("inspect", formats / name) == 2
    assert REFUSED[name] in capsys.readouterr().err


def test_inmets_days_equal_sums_made_by_pandas(formats, tmp_path):
    path = formats / "inmet/A001_brasilia_hourly.CSV"
    hours = pd.read_csv(path, sep=";", decimal=",", skiprows=8, encoding="latin1")
    sums = hours.iloc[:, [2, 6]].clip(lower=0).groupby(hours["Data"]).sum() / [1, 1000]
    np.testing.assert_allclose(exported(path, tmp_path)[["rain", "radiation"]], sums)


def test_pedigree_samples(formats, tmp_path):
    wheat = exported(formats / "pedigree/wheat_purdy.csv", tmp_path, "--kind", "pedigree").set_index("line").fillna("")
    cassava = exported(formats / "pedigree/cassava_breedbase.txt", tmp_path).set_index("line")
    assert len(wheat) == 169
    assert wheat.loc[["NE99495", "KS06O3A~50-3", "TX05V7259", "Kharkof"]].to_numpy().tolist() == [
        ["ALLIANCE", "KARL 92"],
        ["OVERLEY", "OVERLEY*2/AMADINA"],
        ["T107//TX78V3620/Ctk78/3/TX87V1233", "Arap//TX86V1540/T200"],
        ["", ""],
    ]
    assert cassava.loc["IITA-TMS-IBA000093"].tolist() == ["IITA-TMS-IBA9101730 CTR-2", "IITA-TMS-IBA961642"]


def test_the_ten_maize_lines_are_the_same_from_three_formats(formats, tmp_path):
    first, rankings = read(formats / MAIZE[0]), []
    for name in MAIZE:
        found = read(formats / name)
        calls, turned = found.to_frame(), np.not_equal(found.other_alleles, first.other_alleles)
        calls.loc[:, turned] = 2 - calls.loc[:, turned]
        pd.testing.assert_frame_equal(calls, first.to_frame())
        flags = ["--genotypes", formats / name, "--phenotypes", formats / "hapmap/mdp_traits.txt", "--out", tmp_path]
        assert winnow("predict", *flags, "--trait", "EarHT") == 0
        rankings.append(pd.read_csv(tmp_path / "ranking.csv", index_col="line")["gebv"].sort_index())
    assert rankings[0].std() > 0.5
    np.testing.assert_allclose(rankings, [rankings[0]] * 3, atol=1e-5)


@pytest.mark.parametrize("name", [name for name in GENOTYPES if name.endswith(".vcf")])
def test_the_vcf_reader_agrees_with_bcftools(formats, name):
    if not shutil.which("bcftools"):
        missing("bcftools is not installed")
    with_doses = "_DS" in name
    command = ["bcftools", "query", "-f", "[%GT:%DS ]\\n" if with_doses else "[%GT: ]\\n", formats / name]
    found = read(formats / name)

    def dosage(cell):
        call, dose = cell.split(":")
        others = [allele != "0" for allele in call.replace("|", "/").split("/")]
        if "." in call:
            return float(dose or "nan")
        return found.ploidy * np.mean(others) if len(others) == found.ploidy or len(set(others)) == 1 else NA

    records = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    np.testing.assert_allclose(found.to_frame().T, [list(map(dosage, row.split())) for row in records], atol=1e-6)
