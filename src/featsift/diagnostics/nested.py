"""The textbook tests of a column's adding to a regression on others: the F-test, and the likelihood-ratio test.

Numbers enter as they are, with the mean and an indicator for a missing value, and categories as indicators.
The rows are taken to be independent. Arrays are [line, row], as `Table.lines` gives them.
"""

import numpy as np
from scipy.special import chdtrc, fdtrc, log_softmax

from featsift.measures.inference import shapes
from featsift.measures.inference.adjustment import dense, target_lines
from featsift.table.store import Table
from featsift.table.target import Target

MOST_CELLS = 1 << 26  # of a design
MOST_PRODUCTS = 1e10  # rows × coefficients², summed over the logistic fits
MOST_STEPS, TOLERANCE, RIDGE = 100, 1e-4, 1e-8  # of Newton's method; the ridge keeps it going where classes are parted


def nested_p_values(given: Table, table: Table, target: Target, columns: np.ndarray, level: float) -> np.ndarray:
    """For each of `columns`, the p-value of its adding nothing to `given`. NaN where that would take too long.

    Classes have two tests. Where the F-test's p-value is above `level`, the smaller of the two is returned.
    """
    p_values, n_rows = np.full(len(columns), np.nan), table.n_rows
    if sum(_width(given, j) for j in range(given.shape[1])) * n_rows > MOST_CELLS:
        return p_values
    nothing = np.empty((0, n_rows))
    basis = _new_directions(np.vstack([np.ones(n_rows), *(_lines(given, j) for j in range(given.shape[1]))]), nothing)
    unexplained = _new_directions(shapes.standardize(target_lines(target)), basis)
    null, products = None, 0.0
    for place, j in enumerate(columns):
        if _width(table, j) * n_rows > MOST_CELLS:
            continue
        added = _new_directions(_lines(table, j), basis)
        p_value = _f_test(added, unexplained, n_rows - len(basis))
        if p_value > level and len(added) and not target.is_numeric:
            cost = n_rows * ((len(basis) + len(added)) * (target.n_classes - 1)) ** 2
            if products + cost > MOST_PRODUCTS:
                continue
            products += cost
            null = null or _logistic(basis, target.codes, np.zeros((target.n_classes - 1, len(basis))))
            deviance, _ = _logistic(np.vstack([basis, added]), target.codes, np.pad(null[1], [(0, 0), (0, len(added))]))
            p_value = min(p_value, chdtrc(len(added) * (target.n_classes - 1), max(null[0] - deviance, 0)))
        p_values[place] = p_value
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


def _f_test(added: np.ndarray, unexplained: np.ndarray, freedom: int) -> float:
    """By Pillai's trace, which is the exact F-test if either side is one line."""
    n_tested, most = len(added) * len(unexplained), min(len(added), len(unexplained))
    if not n_tested:
        return 1.0
    if (n_left := most * freedom - n_tested) <= 0:
        return np.nan
    share = np.square(added @ unexplained.T).sum() / most
    return float(fdtrc(n_tested, n_left, share / max(1 - share, shapes.ROUNDING) * n_left / n_tested))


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
