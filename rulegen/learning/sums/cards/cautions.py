"""What a reader of a card should be told before signing it."""

from collections.abc import Iterator

import numpy as np

from rulegen.advice.names import PROTECTED
from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.objectives.losses import Loss
from rulegen.learning.objectives.newton import dispersion, null_derivatives
from rulegen.learning.sums.cards.card import FittedCard
from rulegen.learning.sums.items import ItemValues

PLAINLY = 2.0  # standard errors


def card_cautions(card: FittedCard, loss: Loss, data: Dataset) -> Iterator[str]:
    values = ItemValues(data.columns, len(data))
    gradients, hessians = null_derivatives(loss, data)
    noise = dispersion(loss, data, np.full(len(data), loss.intercept(data)))
    for block in card.blocks:
        column = data.columns[block.place]
        known = ~np.isnan(column.values)
        points = block.known_points(values)[known]
        points = points - np.average(points, weights=hessians[known])
        if gradients[known] @ points > PLAINLY * np.sqrt(noise * hessians[known] @ points**2) and np.ptp(points):
            name = f"{column.name} has {column.box}" if column.box else column.name
            yield (
                f"The points for {name} run against its plain association with the outcome: taken alone, cases with "
                "more of them fare better. They hold only beside the other inputs. If that makes no sense, leave it "
                "out with --ignore."
            )
    sides = {
        (test.column, test.above == (points > 0))
        for item, points in card.pairs
        for test in item.tests
        if isinstance(test, Cut)
    }
    if both_ways := [data.columns[place].name for place, rises in sorted(sides) if rises and (place, False) in sides]:
        yield (
            f"The risk rises with {' and '.join(both_ways)} for some cases and falls for others, since no plain card "
            "comes near. If a ratio or a difference is what matters, offer it with --let."
        )
    names = dict.fromkeys(data.columns[block.place].name for block in card.blocks)
    if protected := [name for name in names if name in PROTECTED]:
        yield (
            f"The score uses {', '.join(protected)}. Deciding by race, sex or the like can be unfair, and in "
            "lending, insurance or hiring unlawful. To do without, use --ignore."
        )
