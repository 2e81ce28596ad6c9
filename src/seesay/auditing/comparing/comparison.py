"""What a comparison finds."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """A value, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Group:
    """One text column, or one value of the column grouped by. Only judged captions count.

    A claim is false if trimming would remove it for its own fault, and a caption if it has one.
    `invented` counts the words at fault in false claims, the commonest first.
    """

    name: str
    captions: int
    claims: int
    false_captions: Estimate
    false_claims: Estimate
    score: Estimate
    invented: dict[str, int]


@dataclass(frozen=True)
class Contest:
    """`difference` is the second group's share of false claims less the first's.

    `photos` counts those that the two share, if they are compared on those. Take one claim of each
    about the same photo: `wins` is how often only the second's is false, and `losses` the reverse.
    `better` names a group if the difference's interval leaves out 0.
    """

    first: str
    second: str
    difference: Estimate
    photos: int
    wins: float | None
    losses: float | None
    better: str | None


@dataclass(frozen=True)
class Comparison:
    """`groups` are in the order of their share of false claims, the lowest first."""

    groups: list[Group]
    contests: list[Contest]

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Comparison":
        def typed(record: dict[str, Any], *estimates: str) -> dict[str, Any]:
            return record | {name: Estimate(**record[name]) for name in estimates}

        measures = "false_captions", "false_claims", "score"
        return cls(
            [Group(**typed(group, *measures)) for group in fields["groups"]],
            [Contest(**typed(contest, "difference")) for contest in fields["contests"]],
        )

    def conclusions(self) -> list[str]:
        """A sentence or two for each contest."""
        return list(map(_conclusion, self.contests))


def _conclusion(contest: Contest) -> str:
    first, second, gap = contest.first, contest.second, contest.difference
    outcome = f"{first} and {second} cannot be told apart"
    if contest.better:
        outcome = f"{contest.better} beats {first if contest.better == second else second}"
    way, scale = ("higher", 100) if gap.value >= 0 else ("lower", -100)
    low, high = sorted([scale * gap.low, scale * gap.high])
    points = f"{scale * gap.value:.1f} points {way} ({low:.1f} to {high:.1f})"
    said = f"{outcome}: the share of false claims in {second} is {points}."
    if contest.wins is None or contest.losses is None:
        return said
    return (
        f"{said} Claim against claim on {contest.photos:,} shared photos, {first} wins"
        f" {contest.wins:.1%} and loses {contest.losses:.1%}."
    )
