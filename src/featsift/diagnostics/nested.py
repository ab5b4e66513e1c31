"""The textbook tests of a column's adding to a regression on others: the F-test, and the likelihood-ratio test.

Numbers enter as they are, with the mean and an indicator for a missing value, and categories as indicators.
The rows are taken to be independent. Arrays are [line, row], as `Table.lines` gives them.
"""

import numpy as np
from scipy.special import betainc, chdtrc, log_softmax

from featsift.measures.inference import shapes
from featsift.measures.inference.adjustment import dense, target_lines
from featsift.measures.inference.marginal import CELLS_AT_ONCE
from featsift.table.store import Table
from featsift.table.target import Target

MOST_CELLS = 1 << 26  # of a design
MOST_PRODUCTS = 1e10  # rows × coefficients², summed over the logistic fits
MOST_STEPS, TOLERANCE, RIDGE = 100, 1e-4, 1e-8  # of Newton's method; the ridge keeps it going where classes are parted


class NestedTests:
    """By column, the p-value of its adding nothing to `given`. NaN where finding it would take too long."""

    def __init__(self, given: Table | None, table: Table, target: Target) -> None:
        self.table, self.target, n_rows = table, target, table.n_rows
        columns = [] if given is None else [(given, j) for j in range(given.shape[1])]
        self.feasible = sum(_width(*column) for column in columns) * n_rows <= MOST_CELLS
        lines = [np.ones(n_rows), *(_lines(*column) for column in columns if self.feasible)]
        self.basis = _new_directions(np.vstack(lines), np.empty((0, n_rows)))

    def _added(self, j: int) -> np.ndarray | None:
        if not self.feasible or _width(self.table, j) * self.table.n_rows > MOST_CELLS:
            return None
        return _new_directions(_lines(self.table, j), self.basis)

    def f_tests(self) -> np.ndarray:
        """Of every column, by Pillai's trace, which is the exact F-test if the column or the target is one line."""
        n_rows, n_columns = self.table.shape
        if not self.feasible:
            return np.full(n_columns, np.nan)
        unexplained = _new_directions(shapes.standardize(target_lines(self.target)), self.basis)
        traces, widths, step = np.zeros(n_columns), np.zeros(n_columns), max(1, CELLS_AT_ONCE // n_rows)
        for start in range(0, n_columns, step):
            own = np.arange(start, min(start + step, n_columns))
            lines = self.table.lines(start, own[-1] + 1)
            single = ~self.table.categorical[own] & ~np.isnan(lines).any(axis=1)
            residuals = shapes.standardize(lines[single])
            residuals -= residuals @ self.basis.T @ self.basis
            weights = shapes.inverse(shapes.squares(residuals), shapes.ROUNDING * n_rows)
            traces[own[single]], widths[own[single]] = shapes.squares(residuals @ unexplained.T) * weights, weights > 0
            for j in own[~single]:
                if (added := self._added(j)) is None:
                    traces[j], widths[j] = np.nan, 1
                else:
                    traces[j], widths[j] = np.square(added @ unexplained.T).sum(), len(added)
        n_tested, most = widths * len(unexplained), np.minimum(widths, len(unexplained))
        n_left, share = most * (n_rows - len(self.basis)) - n_tested, traces * shapes.inverse(most)
        return np.where(n_tested > 0, betainc(n_left / 2, n_tested / 2, np.clip(1 - share, 0, 1)), 1)

    def likelihood_ratio_tests(self, columns: np.ndarray) -> np.ndarray:
        """Of logistic regressions on a target of classes. The first of `columns` have the first claim on the time."""
        p_values, n_others, codes = np.full(len(columns), np.nan), self.target.n_classes - 1, self.target.codes
        null, products = None, 0.0
        for place, j in enumerate(columns):
            if (added := self._added(j)) is None:
                continue
            products += len(codes) * ((len(self.basis) + len(added)) * n_others) ** 2
            if products > MOST_PRODUCTS:
                break
            null = null or _logistic(self.basis, codes, np.zeros((n_others, len(self.basis))))
            deviance, _ = _logistic(np.vstack([self.basis, added]), codes, np.pad(null[1], [(0, 0), (0, len(added))]))
            p_values[place] = chdtrc(len(added) * n_others, max(null[0] - deviance, 0)) if len(added) else 1
        return p_values


def _width(table: Table, j: int) -> int:
    return len(np.unique(table.lines(j, j + 1))) if table.categorical[j] else 1


def _lines(table: Table, j: int) -> np.ndarray:
    line = table.lines(j, j + 1)
    if table.categorical[j]:
        codes = shapes.level_codes(line[0], np.inf)
        return dense(shapes.indicators(codes[None], codes.max() + 1))
    missing = np.isnan(line)
    return np.vstack([shapes.standardize(line, missing), missing[missing.any(axis=1)]])


def _new_directions(lines: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what the lines, whose entries are of about unit size, add to an orthonormal `basis`."""
    residuals = lines - lines @ basis.T @ basis
    values, vectors = np.linalg.eigh(residuals @ residuals.T)
    used = values > shapes.ROUNDING * lines.shape[1]
    return (vectors[:, used] / np.sqrt(values[used])).T @ residuals


def _logistic(design: np.ndarray, codes: np.ndarray, start: np.ndarray) -> tuple[float, np.ndarray]:
    """The least deviance of a multinomial logistic regression, and its coefficients [class after the first, line]."""
    n_rows, others = design.shape[1], np.arange(len(start))
    truth = codes == others[:, None] + 1

    def evaluate(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(np.vstack([np.zeros(n_rows), coefficients @ design]), axis=0)
        return -2 * logs[codes, np.arange(n_rows)].sum(), np.exp(logs[1:])

    coefficients, (deviance, fitted) = start, evaluate(start)
    for _ in range(MOST_STEPS):
        weighted = (fitted[:, None] * design).reshape(start.size, n_rows)
        hessian = (RIDGE * np.eye(start.size) - weighted @ weighted.T).reshape(*start.shape, *start.shape)
        hessian[others, :, others] += (weighted @ design.T).reshape(*start.shape, -1)
        gradient = ((truth - fitted) @ design.T).ravel()
        step = np.linalg.solve(hessian.reshape(start.size, -1), gradient).reshape(start.shape)
        if gradient @ step.ravel() < TOLERANCE:
            break
        while (trial := evaluate(coefficients + step))[0] > deviance:
            step /= 2
        coefficients, (deviance, fitted) = coefficients + step, trial
    return deviance, coefficients
