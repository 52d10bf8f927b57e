"""Reference values for the element-wise closed forms, from their textbook formulas in mpmath.

    python3 closed_forms.py ROWS SEED > ../../r-package/tests/testthat/closed-forms.csv

The committed file has ROWS = 30 and SEED = 1. A line holds a call in R's syntax, with exact
arguments, then an output's name, its value, and its `play`: how far that value moves when each
argument is rounded once. Divergences get no play from their means and sds.
"""
import csv
import random
import sys

import mpmath as mp

INF = float("inf")


def mass(a, b):
    return mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a)


def cut(mean, sd, lower, upper):
    """The mass on the range, and the means of z and z^2 there."""
    ends = [(x - mean) / sd for x in (lower, upper)]
    (p, zp), (q, zq) = [(0, 0) if mp.isinf(z) else (mp.npdf(z), z * mp.npdf(z)) for z in ends]
    total = mass(*ends)
    return total, (p - q) / total, 1 + (zp - zq) / total


def combine(prior_mean, prior_sd, lik_mean, lik_sd):
    variance = 1 / (prior_sd**-2 + lik_sd**-2)
    return variance * (prior_mean / prior_sd**2 + lik_mean / lik_sd**2), mp.sqrt(variance)


def posterior_moments(lower, upper, **model):
    mean, sd = combine(**model)
    _, first, second = cut(mean, sd, lower, upper)
    return {"mean": mean + sd * first, "sd": sd * mp.sqrt(abs(second - first**2))}


def posterior_pdf(x, lower, upper, log, **model):
    mean, sd = combine(**model)
    value = mp.npdf(x, mean, sd) / cut(mean, sd, lower, upper)[0]
    return {"value": mp.log(value) if log else value}


def posterior_cdf(x, lower, upper, lower_tail, log_p, **model):
    mean, sd = combine(**model)
    a, z, b = [(v - mean) / sd for v in (lower, min(max(x, lower), upper), upper)]
    own, other = (mass(a, z), mass(z, b))[:: 1 if lower_tail else -1]
    return {"value": -mp.log1p(other / own) if log_p else own / (own + other)}


def posterior_quantile(p, lower, upper, lower_tail, log_p, **model):
    """Newton's method on the log of the smaller tail, which is concave."""
    mean, sd = combine(**model)
    own, other = (mp.exp(p), -mp.expm1(p)) if log_p else (p, 1 - p)
    side = -1 if lower_tail == (own < other) else 1
    a, b = sorted(side * (v - mean) / sd for v in (lower, upper))
    area = min(own, other) * mass(a, b)
    tail = mp.ncdf(-b) + area
    side, tail = (side, tail) if tail < 0.5 else (-side, mp.ncdf(b) - area)
    z = mp.sqrt(-2 * mp.log(tail))
    for _ in range(100):
        step = mp.log(mp.ncdf(-z) / tail) * mp.ncdf(-z) / mp.npdf(z)
        z += step
        if abs(step) < mp.sqrt(mp.eps):
            break
    return {"value": mean + side * sd * z}


def kl_normal(mean1, sd1, mean2, sd2, lower, upper):
    total, first, second = cut(mean1, sd1, lower, upper)
    gap = mean1 - mean2
    cross = (gap**2 + 2 * gap * sd1 * first + sd1**2 * second) / sd2**2
    scale = sd2 * cut(mean2, sd2, lower, upper)[0] / (sd1 * total)
    return {"value": mp.log(scale) + (cross - second) / 2}


def kl_prior(prior_mean, prior_sd, lower, upper, published):
    total, _, second = cut(prior_mean, prior_sd, lower, upper)
    peak = -mp.log(prior_sd * mp.sqrt(2 * mp.pi))
    if published:
        return {"value": peak - 0.5 + total * mp.log(upper - lower)}
    return {"value": peak + mp.log((upper - lower) / total) - second / 2}


def kl_posterior(shift, lower, upper, assumed_sd=None, **model):
    assumed = model["lik_mean"] + shift, assumed_sd or model["lik_sd"]
    return kl_normal(*combine(**model), *assumed, lower, upper)


def normal_cdf(x, mean, sd):
    z = (x - mean) / sd
    return {"value": mp.ncdf(z) if z < 0 else -mp.ncdf(-z)}  # a constant leaves derivatives alone


def threshold_points(lik_mean, lik_sd, threshold):
    half = lik_sd * mp.sqrt(max(0, -2 * mp.log(threshold * lik_sd * mp.sqrt(2 * mp.pi))))
    return {"left": lik_mean - half, "right": lik_mean + half}


def error_rates(lik_mean, lik_sd, shift, threshold, assumed_sd=None, population_mean=None,
                population_sd=None):
    assumed = lik_mean + shift, assumed_sd or lik_sd
    mean = assumed[0] if population_mean is None else population_mean
    sd = population_sd or assumed[1]
    curves = (lik_mean, lik_sd), assumed
    regions = [list(threshold_points(*curve, threshold).values()) for curve in curves]
    ends = sorted([-mp.inf, mp.inf] + regions[0] + regions[1])
    rates = dict.fromkeys(("tn", "fp", "fn", "tp"), mp.mpf(0))
    for a, b in zip(ends, ends[1:]):
        true, called = [left <= a and b <= right for left, right in regions]
        rates[list(rates)[2 * true + called]] += mass((a - mean) / sd, (b - mean) / sd)
    return rates


def evaluate(name, arguments):
    arguments = {k: mp.mpf(v) if isinstance(v, float) else v for k, v in arguments.items()}
    if not name.endswith("_grad"):
        return globals()[name](**arguments)
    function, wrt = globals()[name[:-5]], arguments.pop("wrt", None)
    step = min(v for k, v in arguments.items() if "sd" in k or k == wrt == "threshold")
    base = function(**arguments)

    def slopes(k):  # from the right
        h = mp.sqrt(mp.eps) * (arguments[k] if "sd" in k or k == "threshold" else step)
        moved = function(**{**arguments, k: arguments[k] + h})
        return {out: (moved[out] - base[out]) / h for out in base}

    if wrt:
        return {k: v for k, v in slopes(wrt).items() if k in ("fp", "fn")}
    return {k: slopes(k)["value"] for k in arguments if k not in ("lower", "upper", "published")
            and mp.isfinite(arguments[k])}


def add_play_of_sums(play, arguments):
    """On a range that holds little of the posterior, the likelihood's derivatives are documented to
    be accurate beside the two nearly opposite terms that make them up."""
    model = {k: mp.mpf(arguments[k]) for k in ("prior_mean", "prior_sd", "lik_mean", "lik_sd")}
    if cut(*combine(**model), arguments["lower"], arguments["upper"])[0] > 0.5:
        return
    terms = evaluate("kl_posterior_grad", {"assumed_sd": arguments["lik_sd"], **arguments})
    for own, term in (("lik_mean", "shift"), ("lik_sd", "assumed_sd")):
        play[own] = play.get(own, 0) + 1e-14 * abs(terms[term])


def settle(name, arguments):
    """The outputs on which two precisions agree, with their play. A zero may be a lost value."""
    last = {}
    for mp.mp.dps in (60, 120, 240, 480):
        now = evaluate(name, arguments)
        good = {k: v for k, v in now.items() if k in last and abs(v - last[k]) <= 1e-18 * abs(v)
                and (v != 0 or name.startswith("error") and mp.mp.dps == 480)}
        if len(good) == len(now):
            break
        last = now
    play = dict.fromkeys(good, 0)
    exact = name in ("kl_normal", "kl_posterior", "kl_prior") and not arguments.get("published")
    for k, v in arguments.items():
        if isinstance(v, float) and 0 < abs(v) < INF and (k in ("lower", "upper") or not exact):
            moved = evaluate(name, {**arguments, k: v * (1 - mp.mpf(2) ** -53)})
            play = {out: play[out] + abs(moved[out] - good[out]) for out in good}
    if name == "kl_posterior_grad":
        add_play_of_sums(play, arguments)
    return {k: (float(v), float(play[k])) for k, v in good.items() if mp.im(v) == 0}


def power(low, high):
    return 10 ** random.uniform(low, high)


def signed(low, high):
    return random.choice((-1, 1)) * power(low, high)


def draw_range(mean, sd, finite):
    """Around the mean, in a tail, narrow, or with a bound at 0 or at infinity."""
    start = mean + sd * random.choice((random.gauss(0, 2), signed(0, 2), signed(1, 6)))
    width = max(sd * random.choice((power(-1, 1.3), power(-8, 0))), abs(start) * 1e-12)
    ranges = [(start, start + width), (start - width, start), (0.0, width), (-width, 0.0),
              (mean - sd * power(-1, 1), mean + sd * power(-1, 1))]
    endless = [(start, INF), (-INF, start)] + [(-INF, INF)] * 3
    return random.choice(ranges if finite else ranges + endless)


def draw_error_rates(name):
    threshold, sd = random.choice((0.5, power(-6, 0.3))), power(-1.5, 0)
    shift = random.choice((0.0, random.gauss(0, 1), random.gauss(0, sd), signed(-12, 0)))
    found = {"lik_mean": random.gauss(0, 1), "lik_sd": sd, "shift": shift, "threshold": threshold}
    options = {"assumed_sd": sd * random.choice((power(-0.7, 0.7), 1 + signed(-10, -1))),
               "population_mean": random.gauss(0, 3),
               "population_sd": random.choice((1.0, power(-1, 6)))}
    found.update({k: v for k, v in options.items() if random.random() < 0.5})
    return {**found, "wrt": random.choice(list(found))} if name.endswith("_grad") else found


def draw(name):
    mean, sd, coin = random.gauss(0, 2), power(-1.5, 0.5), lambda: random.random() < 0.5
    stem = name.removesuffix("_grad")
    if stem == "error_rates":
        return draw_error_rates(name)
    if stem == "threshold_points":
        return {"lik_mean": mean, "lik_sd": sd, "threshold": 0.39 / sd * power(-8, 0)}
    if stem == "normal_cdf":
        return {"x": mean + sd * signed(-3, 1.5), "mean": mean, "sd": sd}
    if stem == "kl_prior":
        sd = random.choice((sd, power(0, 9)))
        lower, upper = (-3.0, 3.0) if coin() else draw_range(mean, sd, True)
        return {"prior_mean": mean, "prior_sd": sd, "lower": lower, "upper": upper,
                "published": coin() and coin()}
    near = (mean + sd * signed(-10, 0), sd * (1 + signed(-10, -0.5)))
    apart = (random.gauss(0, 2), power(-1.5, 0.5))
    other = random.choice((near, near, apart, (mean, power(-9, 9))))
    if stem == "kl_normal":
        lower, upper = draw_range(mean, sd, False)
        return dict(mean1=mean, sd1=sd, mean2=other[0], sd2=other[1], lower=lower, upper=upper)
    prior_sd = random.choice((power(-1.5, 0.5), power(0, 9), power(-9, 0), INF))
    found = dict(prior_mean=random.gauss(0, 2), prior_sd=prior_sd, lik_mean=mean, lik_sd=sd)
    centre, spread = map(float, combine(**{k: mp.mpf(v) for k, v in found.items()}))
    lower, upper = draw_range(centre, spread, False)
    if stem == "kl_posterior":
        found["shift"] = other[0] - mean if coin() or prior_sd == INF else 0.0
        found.update({"assumed_sd": other[1]} if coin() and coin() else {})
    found.update(lower=lower, upper=upper)
    flags = {"log": coin()} if stem == "posterior_pdf" else {"lower_tail": coin(), "log_p": coin()}
    if stem == "posterior_quantile":
        p = random.choice((random.random(), power(-15, 0), 1 - power(-15, 0), power(-60, 0)))
        deepest = 2 if upper - lower < INF else 6
        log_p = random.choice((float(mp.log(p)), -power(-30, 0), -power(0, deepest)))
        return {"p": log_p if flags["log_p"] else p, **found, **flags}
    if stem in ("posterior_pdf", "posterior_cdf"):
        anchor = min(max(centre, lower), upper)
        unit = min(spread**2 / max(spread, abs(anchor - centre)), upper - lower)
        start = random.choice([anchor] + [v for v in (lower, upper) if abs(v) < INF])
        x = start + unit * random.choice((random.gauss(0, 1), signed(-9, 2.5)))
        x = x if lower < x < upper else 2 * start - x
        return {"x": x, **found, **flags} if lower < x < upper else draw(name)
    return found


def rescale(arguments):
    """The same problem in other units."""
    unit = random.choice((1.0, 1.0, 1.0, 1.0, 1e-170, 1e170))
    factors = {"p": 1, "threshold": 1 / unit}
    return {k: v * factors.get(k, unit) if isinstance(v, float) else v
            for k, v in arguments.items()}


def in_r(value):
    if isinstance(value, float):
        return value.hex().replace("inf", "Inf")
    return f"'{value}'" if isinstance(value, str) else str(value).upper()


NAMES = """posterior_moments posterior_pdf posterior_cdf posterior_quantile kl_normal kl_normal_grad
kl_prior kl_prior_grad kl_posterior kl_posterior_grad normal_cdf_grad threshold_points error_rates
error_rates_grad""".split()

if __name__ == "__main__":
    random.seed(int(sys.argv[2]))
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["call", "output", "value", "play"])
    for name in sys.argv[3:] or NAMES:
        for _ in range(int(sys.argv[1])):
            mp.mp.dps = 30
            arguments = rescale(draw(name))
            call = ",".join(f"{k}={in_r(v)}" for k, v in arguments.items())
            call = f"{name}({call})".replace("lower_tail", "lower.tail").replace("log_p", "log.p")
            for output, (value, play) in settle(name, arguments).items():
                table.writerow([call, output, repr(value), f"{play:.2g}"])
                call = ""  # as on the line above
