"""What a network is asked to learn from each kind of label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kosumi.data.batches import Batch
from kosumi.data.planes import CAPTURE_SIZE, ONES, PLAYABLE
from kosumi.nets.devices import to_device
from kosumi.nets.layers import Heads

Losses = dict[str, Tensor]

#: What each loss counts for in the total. Anything else that is reported counts for nothing.
WEIGHTS = {
    "policy": 1.0,
    "passing": 0.3,
    # One result for hundreds of alike positions is easy to learn by heart.
    "outcome": 0.15,
    "search_value": 1.0,
    "squared_error": 1.0,
    "ownership": 4.0,
    "score": 0.4,
    "teacher_policy": 1.0,
    "teacher_ownership": 4.0,
    "teacher_value": 1.0,
    "reinforce": 1.0,
    "entropy_bonus": -1.0,
    "bellman": 1.0,
    "td": 1.0,
    "confidence": 0.5,
    # Hindsight is far less noisy than a game's end, so it can count for more.
    "later_ownership": 48.0,
    "later_lead": 0.4,
    "later_value": 3.0,
}
_ILLEGAL = -1e4
_RULED_OUT = -7.0


@dataclass(frozen=True)
class Labels:
    """A Batch on a device."""

    words: Tensor
    moves: Tensor
    komi: Tensor
    outcome: Tensor
    owners: Tensor | None
    score: Tensor
    search_policy: Tensor | None
    search_winrate: Tensor
    search_lead: Tensor

    @classmethod
    def of(cls, batch: Batch, device: torch.device) -> "Labels":
        arrays = vars(batch) | {"words": batch.words.view(np.int64)}
        tensors: dict[str, Any] = {
            name: array if array is None else to_device(array, device)
            for name, array in arrays.items()
        }
        return cls(**tensors)


def total(losses: Losses) -> Tensor:
    return torch.stack(
        [WEIGHTS[name] * loss for name, loss in losses.items() if name in WEIGHTS]
    ).sum()


def log_policy(logits: Tensor, words: Tensor) -> Tensor:
    """Over the legal moves and the pass."""
    legal = functional.pad((words >> CAPTURE_SIZE & 0xFF).flatten(1) != 0, (0, 1), value=True)
    return logits.float().masked_fill(~legal, _ILLEGAL).log_softmax(1)


def drawn_from(words: Tensor) -> Tensor:
    """The points that self-play chooses among, but for superko."""
    return (words >> PLAYABLE & 1).flatten(1) > 0


def _has_value(heads: Heads[Tensor]) -> bool:
    return heads.value is not None or heads.lead is not None


def win_logit(heads: Heads[Tensor], komi: Tensor) -> Tensor:
    if heads.value is not None:
        return 2 * heads.value[:, 0]
    assert heads.lead is not None and heads.score_scale is not None
    return (heads.lead[:, 0] - komi) / heads.score_scale[:, 0]


def cross_entropy(logit: Tensor, chance: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logit, chance.nan_to_num(), reduction="none")


def unlikelihood(miss: Tensor, scale: Tensor) -> Tensor:
    """Under a logistic distribution."""
    return miss / scale + 2 * functional.softplus(-miss / scale) + scale.log()


def _ownership_loss(logits: Tensor, owners: Tensor, words: Tensor) -> Tensor:
    on_board = (words >> ONES & 1).flatten(1)
    return (cross_entropy(2 * logits, (1 + owners) / 2) * on_board).sum(1) / on_board.sum(1)


def from_labels(
    heads: Heads[Tensor], labels: Labels, *, imitate: bool, weights: Tensor | float = 1
) -> Losses:
    """Each is a mean over the whole batch, in which a row that lacks the label counts as zero.

    With `imitate` the policy learns the moves of human games. The moves of self-play are never
    copied, since they are the policy's own; only a search's policy is.
    """
    rows = _by_row(heads, labels, imitate=imitate)
    return {
        name: (loss * (weights if name in WEIGHTS else 1)).mean() for name, loss in rows.items()
    }


def _by_row(heads: Heads[Tensor], labels: Labels, *, imitate: bool) -> Losses:
    losses: Losses = {}
    is_self_play = ~labels.score.isnan()
    if heads.logits is not None:
        log_odds = log_policy(heads.logits, labels.words)
        passing = log_odds.shape[1] - 1
        is_pass = labels.moves == passing
        surprise = -log_odds.gather(1, labels.moves[:, None])[:, 0]
        # People pass with dame and dead stones left, which a played-out game cannot afford.
        copied = ~is_self_play & ~is_pass & (surprise < -_ILLEGAL / 2) & imitate
        policy = surprise * copied
        if labels.search_policy is not None:
            policy = policy - (labels.search_policy * log_odds).sum(1)
        losses["policy"] = policy
        if imitate:
            losses["top1"] = (
                (log_odds.argmax(1) == labels.moves) & copied
            ).sum() / copied.sum().clamp(min=1)
        if labels.owners is not None and heads.ownership is not None:
            pass_logit = log_odds[:, passing] - log_odds[:, :passing].logsumexp(1).clamp(min=-30)
            unsearched = is_self_play & labels.search_winrate.isnan()
            losses["passing"] = cross_entropy(pass_logit, is_pass.float()) * unsearched
    if not _has_value(heads):
        return losses

    logit, has_outcome = win_logit(heads, labels.komi), ~labels.outcome.isnan()
    if heads.ownership is None or heads.lead is None or heads.score_scale is None:
        error = (logit / 2).tanh() - labels.outcome.nan_to_num()
        return losses | {"squared_error": (error.square() * has_outcome)}
    losses["outcome"] = cross_entropy(logit, (1 + labels.outcome) / 2) * has_outcome
    if labels.search_policy is not None:
        searched = ~labels.search_winrate.isnan()
        losses["search_value"] = cross_entropy(logit, labels.search_winrate) * searched
    if labels.owners is not None:
        ownership = _ownership_loss(heads.ownership, labels.owners.float(), labels.words)
        losses["ownership"] = ownership * is_self_play
        # The final count is mostly noise from later blunders, so a search's lead replaces it.
        score = labels.score.where(labels.search_lead.isnan(), labels.search_lead + labels.komi)
        miss = heads.lead[:, 0] - score.nan_to_num()
        losses["score"] = unlikelihood(miss, heads.score_scale[:, 0]) * is_self_play
    return losses


def from_hindsight(heads: Heads[Tensor], labels: Labels, ownership: Tensor) -> Losses:
    """For a batch of `Lessons`, and a network with a critic."""
    assert heads.logits is not None and labels.search_policy is not None
    assert heads.ownership is not None and heads.lead is not None and heads.uncertainty is not None
    logit, is_valued = win_logit(heads, labels.komi), ~labels.search_lead.isnan()
    miss = heads.lead[:, 0] - labels.komi - labels.search_lead.nan_to_num()
    rows = {
        "policy": -(labels.search_policy * log_policy(heads.logits, labels.words)).sum(1),
        "later_value": cross_entropy(logit, labels.search_winrate) * is_valued,
        "later_ownership": _ownership_loss(heads.ownership, ownership, labels.words) * is_valued,
        "later_lead": unlikelihood(miss, heads.uncertainty[:, 0]) * is_valued,
    }
    return {name: loss.mean() for name, loss in rows.items()}


def from_teacher(heads: Heads[Tensor], teacher: Heads[Tensor], labels: Labels) -> Losses:
    """For each output that both have. This distils, and keeps an unlabelled head from drifting."""
    losses: Losses = {}
    if heads.logits is not None and teacher.logits is not None:
        wanted, given = (
            log_policy(logits, labels.words) for logits in (teacher.logits, heads.logits)
        )
        losses["teacher_policy"] = (wanted.exp() * (wanted - given)).sum(1).mean()
    if heads.ownership is not None and teacher.ownership is not None:
        ownership = _ownership_loss(heads.ownership, teacher.ownership.tanh(), labels.words)
        losses["teacher_ownership"] = ownership.mean()
    if heads.lead is not None and teacher.lead is not None and teacher.score_scale is not None:
        # Two points of the score's distribution fix both its lead and its score_scale.
        sides = [(side, (teacher.lead + side * teacher.score_scale)[:, 0]) for side in (-1.0, 1.0)]
        errors = [
            cross_entropy(win_logit(heads, at), torch.full_like(at, -s).sigmoid())
            for s, at in sides
        ]
        losses["teacher_value"] = torch.stack(errors).mean()
    elif _has_value(heads) and _has_value(teacher):
        given, wanted = (win_logit(each, labels.komi) for each in (heads, teacher))
        losses["teacher_value"] = cross_entropy(given, wanted.sigmoid()).mean()
    return losses


def reinforce(
    heads: Heads[Tensor],
    labels: Labels,
    baseline: Tensor | float,
    *,
    temperature: float = 1,
    entropy_weight: float = 0,
) -> Losses:
    """The policy gradient of the game's result, for moves that were drawn at this temperature."""
    assert heads.logits is not None
    # The softmax must be over the moves that self-play draws from. Any other would be a place to
    # dump the probability of lost games' moves, with nothing ever pushing back.
    drawn = functional.pad(drawn_from(labels.words), (0, 1))
    drawn.scatter_(1, labels.moves[:, None], True)
    log_odds = (heads.logits.float() / temperature).masked_fill(~drawn, _ILLEGAL).log_softmax(1)
    # A pass is forced on the policy when nothing sensible is left, so it teaches nothing.
    chosen = labels.moves != log_odds.shape[1] - 1
    advantage = (labels.outcome - baseline).nan_to_num() * chosen
    # A move that earlier steps on the same games have all but ruled out is left in peace.
    log_chosen = log_odds.gather(1, labels.moves[:, None])[:, 0].clamp(min=_RULED_OUT)
    entropy = -(log_odds.exp() * log_odds).sum(1).mean()
    found = {"reinforce": -(log_chosen * advantage).mean(), "entropy": entropy}
    return found | ({"entropy_bonus": entropy_weight * entropy} if entropy_weight else {})
