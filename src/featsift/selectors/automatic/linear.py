"""Searches that ask a linear model: stepwise regression with a ridge penalty, and stagewise regression."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from featsift.measures.orders import put_first
from featsift.selectors.automatic.pool import Pool

PENALTY = 10.0  # as if each coefficient had a prior deviation of 0.3, in standardised units
INTERCEPT_PENALTY = 1e-3
PER_FREEDOM = 2.0  # Akaike's price of a degree of freedom, in χ²
MOST_STEPS, MOST_HALVINGS = 12, 8
COMPARED_SIZES, CLEARLY_LESS = (2, 4, 8), 0.9
STAGE_RATE, STAGE_PENALTY, MOST_STAGES = 0.1, 0.5, 1000  # the penalty is for each row


class LinearFit(NamedTuple):
    """A fitted model. Its curvature is kept for each output apart, as if the others stood still."""

    inputs: np.ndarray  # a mask over the pool's
    design: np.ndarray  # [term, row]: the intercept, then the inputs
    coefficients: np.ndarray  # [output, term]
    residuals: np.ndarray  # [output, row]
    curvatures: np.ndarray  # [output, row], weighted
    inverses: np.ndarray  # [output, term, term]: of the penalised Hessians
    dispersion: float  # the variance of the noise, or 1 for classes


class LinearSearch:
    """Logistic or least-squares regression on subsets of a pool.

    The tests need the inverse Hessian, which no library's model gives, and with it a Newton step costs one more line.
    """

    def __init__(self, pool: Pool, penalty: float = PENALTY) -> None:
        self.pool, self.penalty, self.outputs = pool, penalty, np.ascontiguousarray(pool.outputs.T)
        self.squares = np.square(pool.inputs)
        self.last = np.zeros((len(self.outputs), len(pool.inputs) + 1))  # the next fit starts from these coefficients

    def _link(self, raw: np.ndarray) -> np.ndarray:
        if not self.pool.logistic:
            return raw
        return expit(raw) if len(raw) == 1 else softmax(raw, axis=0)

    def _loss(self, raw: np.ndarray, predicted: np.ndarray) -> float:
        if not self.pool.logistic:
            return np.square(self.outputs - raw)[0] @ self.pool.weights / 2
        normaliser = np.logaddexp(0, raw[0]) if len(raw) == 1 else raw.max(axis=0) - np.log(predicted.max(axis=0))
        return (normaliser - (self.outputs * raw).sum(axis=0)) @ self.pool.weights

    def fit(self, members: list[int]) -> LinearFit:
        """Take Newton steps from the last fit, halving any that does not lower the penalised loss."""
        pool, weights, n_outputs = self.pool, self.pool.weights, len(self.outputs)
        inputs = pool.inputs_of(members) & pool.additive
        terms, design = np.append(True, inputs), np.vstack([np.ones(len(weights)), pool.inputs[inputs]])
        penalties = np.append(INTERCEPT_PENALTY, np.full(len(design) - 1, self.penalty))

        def evaluate(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            predicted = self._link(raw := coefficients @ design)
            return self._loss(raw, predicted) + (penalties * coefficients**2).sum() / 2, predicted

        coefficients = self.last[:, terms]
        loss, predicted = evaluate(coefficients)
        for _ in range(MOST_STEPS if pool.logistic else 1):
            curvatures = weights * (predicted * (1 - predicted) if pool.logistic else np.ones_like(predicted))
            inverses = np.linalg.inv((design * curvatures[:, None]) @ design.T + np.diag(penalties))
            gradient = (weights * (self.outputs - predicted)) @ design.T - penalties * coefficients
            step = (inverses @ gradient[..., None])[..., 0] * (1 - 1 / n_outputs or 1)  # the classes all move at once
            before, start = loss, coefficients
            for halvings in range(MOST_HALVINGS):
                loss, predicted = evaluate(coefficients := start + step / 2**halvings)
                if loss <= before:
                    break
            if before - loss < 0.02 + 0.002 * loss:
                break
        self.last[:], self.last[:, terms] = 0.0, coefficients
        residuals = self.outputs - predicted
        dispersion = 1.0 if pool.logistic else max(np.mean(weights * residuals**2), 1e-9)
        return LinearFit(inputs, design, coefficients, residuals, curvatures, inverses, dispersion)

    def residuals(self, members: list[int]) -> np.ndarray:
        """Return [row, output]: the residuals of leaving each row out, by one Newton step from the fit to all."""
        fit = self.fit(members)
        spread = ((fit.inverses @ fit.design) * fit.design).sum(axis=1)
        shift = spread * self.pool.weights * fit.residuals / np.maximum(1 - spread * fit.curvatures, 1e-3)
        return (self.outputs - self._link(fit.coefficients @ fit.design - shift)).T

    def worth_adding(self, members: list[int]) -> np.ndarray:
        """Return by member Rao's score statistic for adding it, less the price of its degrees of freedom."""
        pool, fit = self.pool, self.fit(members)
        weighted = (fit.design * fit.curvatures[:, None]).astype(np.float32)
        cross = (weighted.reshape(-1, weighted.shape[2]) @ pool.inputs.T).reshape(*weighted.shape[:2], -1)
        explained = ((fit.inverses @ cross) * cross).sum(axis=1)
        variance = np.maximum(fit.curvatures.astype(np.float32) @ self.squares.T - explained, 0)
        score = (pool.weights * fit.residuals).astype(np.float32) @ pool.inputs.T
        worth = ((score**2 / fit.dispersion - PER_FREEDOM * variance) / (variance + self.penalty)).sum(axis=0)
        single = pool.owners[:, 0] == pool.owners[:, 1]
        own = np.bincount(pool.owners[single, 0], worth[single], len(pool.members))
        differences = pool.additive & ~single & ~fit.inputs
        np.maximum.at(own, pool.owners[differences].ravel(), np.repeat(worth[differences], 2))
        return own

    def worth_keeping(self, members: list[int]) -> np.ndarray:
        """Return by member Wald's statistic for its inputs together, less the price of their degrees of freedom."""
        fit, n_members = self.fit(members), len(self.pool.members)
        owners, variances = self.pool.owners[fit.inputs], np.diagonal(fit.inverses, axis1=1, axis2=2)
        wald = np.bincount(owners[:, 0], (fit.coefficients**2 / variances).sum(axis=0)[1:], n_members)
        owned = (owners[:, :, None] == members).any(axis=1).T  # [member, input]
        for member, own in zip(members, owned, strict=True):
            if len(terms := 1 + np.flatnonzero(own)) > 1:
                values = fit.coefficients[:, terms, None]
                wald[member] = (values * np.linalg.solve(fit.inverses[:, terms[:, None], terms], values)).sum()
        scaled = wald / fit.dispersion
        scaled[members] -= PER_FREEDOM * owned @ (1 - self.penalty * variances).sum(axis=0)[1:]
        return scaled

    def forward(self, n_steps: int) -> np.ndarray:
        """Return the members, best first: some forward steps, and then the others by what each would add."""
        chosen = list(range(self.pool.n_forced))
        while True:
            worth = self.worth_adding(chosen).round(4)
            worth[chosen] = -np.inf
            rest = np.argsort(-worth, kind="stable")[: len(worth) - len(chosen)]
            if len(chosen) >= self.pool.n_forced + n_steps or len(rest) < 2:
                return np.array([*chosen, *rest])
            chosen.append(int(rest[0]))

    def stepwise(self, n_steps: int) -> np.ndarray:
        """Go forward, and order those members by dropping them again, which undoes picks that later ones replace.

        Dropping can also lose a strong member to many that replace it only together, as a total's parts do. So the
        forward order stands if its first members leave clearly less error on rows that are left out.
        """
        order, n_forced = self.forward(n_steps), self.pool.n_forced
        left, dropped = sorted(order[: n_forced + n_steps].tolist()), []
        while len(left) > max(n_forced, 1):
            worth = self.worth_keeping(left)[left[n_forced:]].round(4)
            dropped.append(left.pop(-1 - int(worth[::-1].argmin())))
        backward = np.array([*left, *dropped[::-1], *order[n_forced + n_steps :]])
        return order if self._early_error(order) < CLEARLY_LESS * self._early_error(backward) else backward

    def _early_error(self, order: np.ndarray) -> float:
        prefixes = (order[: self.pool.n_forced + size].tolist() for size in COMPARED_SIZES)
        return sum(self.pool.weights @ np.square(self.residuals(own)).sum(axis=1) for own in prefixes)

    def stagewise(self, n_members: int) -> np.ndarray:
        """Return the members by the size of their coefficients, after small steps that have taken in so many.

        That is close to the elastic net (Zou and Hastie, 2005). Its picks overlap more than the stepwise ones, but they
        depend less on luck where the signal is weak.
        """
        pool, weights = self.pool, (self.pool.weights / len(self.pool.weights)).astype(np.float32)
        inputs, owners = pool.inputs[pool.additive], pool.owners[pool.additive]
        gradients = inputs @ (self.fit(list(range(pool.n_forced))).residuals * weights).T.astype(np.float32)
        coefficients, taken = np.zeros_like(gradients), set()

        @functools.cache
        def products(j: int) -> np.ndarray:
            return (inputs @ (inputs[j] * weights) + np.float32(STAGE_PENALTY) * (np.arange(len(inputs)) == j))[:, None]

        for _ in range(MOST_STAGES):
            j = int(np.einsum("ij,ij->i", gradients, gradients).argmax())
            coefficients[j] += (step := STAGE_RATE / (1 + STAGE_PENALTY) * gradients[j])
            gradients -= products(j) * step
            taken.add(owners[j, 0])
            if len(taken) >= min(n_members, len(pool.members)):
                break
        by_member = [
            np.bincount(owners.ravel(), np.square(own).sum(axis=1).repeat(2)) for own in (gradients, coefficients)
        ]
        return put_first(np.arange(pool.n_forced), np.lexsort(-np.round(by_member, 9)))

    def significant_head(self, order: np.ndarray) -> np.ndarray:
        """Return the first members of an order, as long as each adds more than the luckiest column of noise would."""
        by_luck = 2 * np.log(len(self.pool.members) + len(self.pool.others)) + PER_FREEDOM
        for place in range(self.pool.n_forced, len(order)):
            if self.worth_adding(order[:place].tolist())[order[place]] < by_luck:
                return order[:place]
        return order
