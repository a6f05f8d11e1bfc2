"""This module defines the results of the operations. Each struct's fields are the documented keys of the JSON."""

from msgspec import Struct

from inspector.compaction.fit.plan import STAGE_NAMES, FitPlan, PlannedStep
from inspector.compaction.lost.item import ESSENTIAL, LOST_NAMES, Lost, LostKind
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range
from inspector.compaction.safety import Protection
from inspector.doctor.diagnosis import Diagnosis, Verdict, where
from inspector.doctor.exam import Fault

__all__ = [
    "ESSENTIAL",
    "LOST_NAMES",
    "STAGE_NAMES",
    "Diagnosis",
    "Fault",
    "FitPlan",
    "Lost",
    "LostKind",
    "PlannedStep",
    "Proposal",
    "Protection",
    "Range",
    "Verdict",
    "where",
]


class CacheRewrite(Struct):
    tokens: int
    cost: float | None
    calls_to_pay_off: int | None


class EditResult(Struct, kw_only=True):
    """An `EditResult` reports what an edit or a conversion did, or would do. Rows count from 1 in every result."""

    outcome: str
    message: str
    removed_ids: list[str]
    rows: list[int]
    tokens_before: int
    tokens_after: int
    notes: list[str]
    cautions: list[str]
    cache_rewrite: CacheRewrite | None = None
    still_refused: list[str] = []
    saved_to: str | None = None
    resume: str | None = None
    recall: str | None = None


class OwnEstimate(Struct):
    """These sizes replace those of an `EditResult` under a preset that counts tokens in its own way."""

    tokens_before: int
    tokens_after: int


class FitStep(Struct, kw_only=True):
    n: int
    kind: str
    rows: list[int]
    tokens: int
    title: str
    reason: str
    skipped: bool


class FitObstacle(Struct):
    kind: str
    tokens: int


class FitDetails(Struct, kw_only=True):
    """`FitDetails` holds the keys that a fit adds to its `EditResult`, as the other details do for their operations."""

    target: int
    reached: bool
    steps: list[FitStep]
    obstacles: list[FitObstacle]


class ProtectedRows(Struct):
    rows: list[int]
    reason: str


class SnipDetails(Struct):
    protected: list[ProtectedRows]


class CompressDetails(Struct, kw_only=True):
    summary: str | None
    summary_tokens: int
    dropped_files: list[str]
    dropped_names: list[str]


class RestoreDetails(Struct):
    restored_rows: list[int]


class DoctorProblem(Struct, kw_only=True):
    kind: str
    rows: list[int]
    message: str
    blocks: bool
    repair: str


class DoctorDetails(Struct, kw_only=True):
    verdict: str
    summary: str
    failures: list[str]
    problems: list[DoctorProblem]


class ConversionDetails(Struct, kw_only=True):
    window: int
    compacts_at: int | None
    fits: bool
    losses: list[str]
