"""The rates from which the time and the memory of a model's fit are estimated."""

from dataclasses import dataclass

# The most lines in the sample on which a model estimates its variances or tunes its settings.
SAMPLE_LINES = 1500


@dataclass(frozen=True, kw_only=True)
class Effort:
    """What one fit takes on two cores, with the default settings."""

    fixed_seconds: float = 0.05
    # For a million genotype calls.
    call_seconds: float = 0.0
    # For solving a thousand equations. The time grows with the cube of their number.
    cube_seconds: float = 0.0
    # The same, for the work that is done on a sample of the lines.
    sample_seconds: float = 0.0
    # For a thousand phenotypic records.
    record_seconds: float = 0.0
    # How many times an ensemble fits each of its members.
    member_fits: float = 0.0

    # The memory for each pair of lines, each genotype call and each record.
    pair_bytes: float = 0.0
    call_bytes: float = 0.0
    record_bytes: float = 0.0

    # Whether it solves one equation a marker when there are fewer markers than lines.
    in_markers: bool = False
    # Whether it relates very many lines through a sample of them.
    through_sample: bool = False

    def seconds(self, *, n_calls: int, n_equations: int, n_records: int) -> float:
        """Estimate the time of a fit of this size, without that of any members."""
        return (
            self.fixed_seconds
            + self.call_seconds * (n_calls / 1e6)
            + self.cube_seconds * (n_equations / 1000) ** 3
            + self.sample_seconds * (min(n_equations, SAMPLE_LINES) / 1000) ** 3
            + self.record_seconds * (n_records / 1000)
        )

    def peak_bytes(self, *, n_calls: int, n_equations: int, n_records: int) -> float:
        """Estimate the memory of a fit of this size, without that of any members."""
        return self.pair_bytes * n_equations**2 + self.call_bytes * n_calls + self.record_bytes * n_records
