"""Prints the coefficients of the rational approximations in this folder. Needs mpmath."""
import mpmath as mp

mp.mp.dps = 90


def fit(points, values, top, bottom):
    """P/Q with Q(0) = 1 and small relative error: least squares, reweighted by the last Q."""
    last = [1 + x**bottom for x in points]
    for _ in range(5):
        rows = mp.matrix([[x**k / (f * q) for k in range(top + 1)]
                          + [-(x**k) / q for k in range(1, bottom + 1)]
                          for x, f, q in zip(points, values, last)])
        found = list(mp.lu_solve(rows.T * rows, rows.T * mp.matrix([1 / q for q in last])))
        p, q = found[: top + 1], [mp.mpf(1)] + found[top + 1:]
        last = [mp.polyval(q[::-1], x) for x in points]
    error = max(abs(mp.polyval(p[::-1], x) / (d * f) - 1) for x, f, d in zip(points, values, last))
    return p, q, error


def show(name, p, q, error):
    print(f"/* {name}: relative error {mp.nstr(error, 2)} */")
    for row in (p, q):
        print("{" + ", ".join(repr(float(c)) for c in row) + "}")


def chebyshev(count):
    return [(1 - mp.cos(mp.pi * (k + 0.5) / count)) / 2 for k in range(count)]


def tail_ratio(x):
    """N_4 / N_3, where N_k = integral of t^k / k! exp(-x t - t^2 / 2) over t > 0."""
    before, now = mp.mpf(1), mp.ncdf(-x) / mp.npdf(x)
    for k in range(4):
        before, now = now, (before - x * now) / (k + 1)
    return now / before


def deviate(y):
    """The z at which 2 Phi(-z) = exp(-y)."""
    return mp.findroot(lambda z: mp.log(2 * mp.ncdf(-z)) + y, mp.sqrt(2 * y))


if __name__ == "__main__":
    grid = [5 * u / (1 - u) for u in chebyshev(120)]
    show("N_4 / N_3", *fit(grid, [tail_ratio(x) for x in grid], 10, 11))
    grid = [mp.exp(u * mp.log(28.5)) - 1 for u in chebyshev(120)]
    grid_y = [r * (r + 2) for r in grid]
    show("z / y in sqrt(1 + y) - 1", *fit(grid, [deviate(y) / y for y in grid_y], 11, 12))
