"""The longer checks of models: BGLR's accuracy on wheat, single-step on pine, and the time of multi-trait REML."""

import json

from benchmarks import public_sets
from benchmarks.common import REFERENCE, conclude, measured
from benchmarks.public_sets import FILES, WHEAT_TRAITS
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation

IN_BGLR = {"bayes-a": "BayesA", "bayes-b": "BayesB", "bayes-c": "BayesC", "bayes-lasso": "BL"}


def main() -> None:
    marks = {}
    with measured() as cost:
        run_prediction(PredictionSpec(public_sets.wheat(), WHEAT_TRAITS, (ModelChoice("multitrait-gblup"),)), FILES)
    print(f"Four-trait wheat, with reading and all four rankings: {cost.seconds:.1f} s")
    marks["four-trait REML takes under 5 s"] = cost.seconds < 5

    models = ModelChoice("pedigree-blup"), ModelChoice("single-step")
    pine = PredictionSpec(
        public_sets.loblolly(all_genotypes=False), ("DBH_Adj",), models, rank=False, validation=Validation(repeats=10)
    )
    board = run_prediction(pine, FILES).tables["leaderboard"].set_index("model")
    print(board[["r", "gain", "low", "high"]].round(4).to_string(), flush=True)
    marks["single-step beats pedigree BLUP by 0.015"] = board.at["single-step", "gain"] >= 0.015

    theirs = json.loads((REFERENCE / "reference" / "reference.json").read_text())["wheat_cv"]
    validation = Validation(folds=public_sets.file("wheat599/folds.csv"))
    for name, peer in IN_BGLR.items():
        spec = PredictionSpec(
            public_sets.wheat(), WHEAT_TRAITS, (ModelChoice(name),), rank=False, validation=validation
        )
        r = run_prediction(spec, FILES).tables["leaderboard"].set_index(["model", "trait"])["r"][name]
        furthest = max(abs(r[trait] - theirs[peer][trait]) for trait in WHEAT_TRAITS)
        print(f"{name}: mean r {r.mean():.3f}, at most {furthest:.4f} from BGLR", flush=True)
        marks[f"{name} is within 0.015 of BGLR"] = furthest <= 0.015
    conclude(marks)


if __name__ == "__main__":
    main()
