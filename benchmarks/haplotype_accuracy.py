"""GBLUP for yield on all SNPs, tag SNPs and haplotypes, by five folds × ten repeats."""

from benchmarks import public_sets
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation


def main() -> None:
    for name in ("barley", "SoyNAM"):
        validation = Validation(repeats=10, all_predictors=True)
        spec = PredictionSpec(
            public_sets.mapped(name), ("yield",), (ModelChoice("gblup"),), rank=False, validation=validation
        )
        board = run_prediction(spec, public_sets.FILES).tables["leaderboard"]
        print(
            name,
            board[["model", "scope", "r", "gain", "low", "high", "verdict"]].round(4).to_string(),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
