"""What the operations give back. The fields of each struct are the keys of the JSON that the manual documents."""

from msgspec import Struct

from inspector.compaction.fit.plan import STAGE_NAMES, Plan, Step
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
    "Lost",
    "LostKind",
    "Plan",
    "Proposal",
    "Protection",
    "Range",
    "Step",
    "Verdict",
    "where",
]


class CacheRewrite(Struct):
    tokens: int
    cost: float | None
    calls_to_pay_off: int | None


class EditResult(Struct, kw_only=True):
    """What an edit or a conversion did, or would do. Rows count from 1 in this and in every other result."""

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
