"""How a judge's verdicts compare with those of exact checks. It is stored as `calibration.json`."""

from pydantic import BaseModel

from green_service.records.result import Interval
from webassay.protocol import Usage


class Trial(BaseModel):
    """What the checks and the judge each said of one attempt."""

    index: int
    task_name: str
    seed: int
    repeat: int
    attempt: int
    checks: bool
    judge: bool | None
    reason: str
    """The judge's."""
    usage: Usage


class Calibration(BaseModel):
    """A judge's accuracy, with the checks taken as the truth. Rates are from 0 to 100."""

    run_id: str
    model: str
    host: str
    images: int
    episodes: int
    """Those that the judge decided."""
    undecided: int
    true_passes: int
    false_passes: int
    false_failures: int
    true_failures: int
    precision: float | None
    """Of the episodes that it passed, the share that did pass. None if there are none."""
    precision_ci95: Interval
    recall: float | None
    """Of the episodes that did pass, the share that it passed."""
    recall_ci95: Interval
    false_pass_rate: float | None
    """Of the episodes that failed, the share that it passed."""
    false_pass_rate_ci95: Interval
    usage: Usage
    warnings: list[str]
    trials: list[Trial]

    @property
    def mistakes(self) -> list[Trial]:
        """The trials that the judge got wrong, with its false passes first."""
        wrong = [trial for trial in self.trials if trial.judge not in (None, trial.checks)]
        return sorted(wrong, key=lambda trial: trial.checks)
