"""Recognises Winnow's files in an output folder that has no record of them, such as one from the first release.

A run writes its tables, then `summary.json`, then `model/`. So a table counts as Winnow's if the summary is of the
command that writes it, if it has that table's columns, and if it has not been saved since the summary was.
"""

import json
from pathlib import Path
from typing import Any

_BLOCK_TABLES = {
    "blocks": "block,chromosome,first_marker,last_marker,n_markers",
    "places": "marker,chromosome,position,block,tag",
    "haplotypes": "block,haplotype,alleles,frequency",
    "decay": "distance,r2,d_prime,pairs",
}
# By command and table: columns that the table always has.
TABLES = {
    "predict": {
        "ranking": "rank,line,trait,gebv,reliability,phenotyped",
        "marker_effects": "marker,effect,frequency,trait,model",
        "adjusted_means": "line,value,weight,records,trait,entry_type",
        "by_environment": "environment,line,gebv,predicted,tested",
        "by_site": "location,line,gebv,sd,seasons",
        "stability": "line,mean,slope,scatter",
        "attention": "environment,axis,item,window,weight",
        "weather_by_window": "environment,window,variable,value",
        "correlations": "other_trait,genetic,residual",
        "hybrids": "line,mother,father,gca_mother,gca_father,sca",
        "gca": "parent,side,gca,hybrids_tested",
        "chains": "figure,mean,sd,r_hat,effective_draws",
        "trace": "chain,iteration,figure,value",
        "marker_weights": "marker,kind,weight,sd_of_networks",
        "tried": "member,weight,r,rmse",
    },
    "validate": {
        "predictions": "model,trait,repeat,fold,line,observed,predicted",
        "metrics": "model,trait,scope,metric,value,se",
        "fold_metrics": "model,trait,repeat,fold,scope,r",
        "leaderboard": "trait,model,scope,r,se,against,gain",
        "masking": "model,trait,kind,item,gain",
        "confusion": "observed,predicted,lines",
        "curves": "trait,model,axis,size,scope,r",
    },
    "score": {
        "ranking": "rank,line,trait,gebv,reliability,phenotyped",
        "markers": "marker,status,matched_by,marker_in_file",
    },
    "crosses": {
        "crosses": "parent_1,parent_2,mean,sd,usefulness,coancestry",
        "parents": "line,value,family,heterozygosity,call_rate",
        "coancestry": "",  # Its columns are named after the parents.
    },
    "trial": {
        "entries": "entry,blup,reliability",
        "trials": "trial,design,records,entries,heritability",
        "trial_entries": "trial,line,blue,se,blup",
        "trial_variances": "trial,entries,term,variance,se",
        "links": "trial,other,shared,r",
        "plots": "record,trial,line,value,excluded,file_row",
    },
    "families": {
        "families": "rank,family,effect,reliability,quota",
        "values": "family,value,pev,reliability,is_check",
        "plots": "environment,plot,family,effect,records",
        "plants": "environment,plot,family,plant,deviation",
        "variances": "term,variance,se",
    },
    "blocks": _BLOCK_TABLES,
    "gwas": _BLOCK_TABLES
    | {
        "markers": "marker,effect,p_value,se,q_value",
        "block_tests": "block,p_value,q_value,trait",
        "haplotype_effects": "block,haplotype,effect,se,trait",
        "windows": "chromosome,n_markers,variance_share,probability",
    },
}
# The first of these keys that a summary has tells which command wrote it.
COMMAND_BY_KEY = {
    "verdicts": "validate",
    "overlap": "score",
    "fits": "predict",
    "intensity": "crosses",
    "leave_out": "gwas",
    "tags": "blocks",
    "expected_gain": "families",
    "heritability": "trial",
}
# A table much older than the summary is from another run, and may have been edited in between.
LONGEST_WRITING_SECONDS = 300


def recognised_files(folder: Path) -> dict[str, str]:
    """Map each file that can be shown to be Winnow's, by its path in the folder, to its command."""
    summary = _json_object(folder / "summary.json")
    versions = summary.get("versions")
    if "spec" not in summary or not isinstance(versions, dict) or "winnow" not in versions:
        return {}
    command = next((command for key, command in COMMAND_BY_KEY.items() if key in summary), "")
    found = {"summary.json": command} | _tables(folder, command, finished=folder / "summary.json")

    # The model shows when `predict` last ran, even if another command has replaced its summary.
    model = _json_object(folder / "model" / "model.json")
    if model.keys() == {"format", "fits", "reference"} and isinstance(model["fits"], list):
        finished = folder / "model" / "model.json"
        arrays = ["reference", *(f"fit-{number}" for number in range(len(model["fits"])))]
        for name in ("model/model.json", *(f"model/{array}.safetensors" for array in arrays)):
            if _saved_just_before(folder / name, finished):
                found[name] = "predict"
        found = _tables(folder, "predict", finished=finished) | found
    return found


def _json_object(path: Path) -> dict[str, Any]:
    """Read a file as a JSON object. Gives an empty one if the file is missing, damaged or something else."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _tables(folder: Path, command: str, *, finished: Path) -> dict[str, str]:
    """Map to `command` each of its tables that has the right columns and was saved just before `finished`."""
    found = {}
    for table, columns in TABLES.get(command, {}).items():
        path = folder / f"{table}.csv"
        if _saved_just_before(path, finished) and _has_columns(path, columns):
            found[path.name] = command
    return found


def _saved_just_before(path: Path, later: Path) -> bool:
    return path.is_file() and 0 <= later.stat().st_mtime - path.stat().st_mtime <= LONGEST_WRITING_SECONDS


def _has_columns(path: Path, columns: str) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline().strip().split(",")
    return all(column in header for column in columns.split(",") if column)
