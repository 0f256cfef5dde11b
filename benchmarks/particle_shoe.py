"""The particle shoe beside the fast shoe: python benchmarks/particle_shoe.py [FOLDER]

Prints a table, and writes a figure and an animation. Each point is kept in FOLDER as it is finished, so a
second run goes on from there. It needs the `physics` extra.
"""

import ast
import hashlib
import json
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy.stats import beta

from harvest_hil.harness.report.charts import STYLE
from harvest_hil.outputs import OutputFolder
from harvest_sim.combine.machine import Machine
from harvest_sim.combine.steady import Load, cut
from harvest_sim.particles import shoe as particles
from harvest_sim.particles.shoe import IS_GRAIN, MASS_MG, Counts, ParticleShoe
from harvest_sim.particles.shoe_film import Film

MACHINE = Machine()
FANS_RPM = (700, 900, 1150, 1600)
CASES = ((12, 6, 1.0), (16, 8, 1.0), (22, 11, 1.0), (16, 8, 0.5), (16, 8, 1.6))
"""Both chaffers' opening, the lower sieve's, and the load over the reference crop's."""
FILMED = (1150, (16, 8, 1.0))
WARM_S, COUNT_S, FILM_S = 2.0, 3.0, 1 / 3
MEASURES = ("Impurity, %", "Grain lost, %", "Grain to the tailings, %")


def conditions(fan_rpm, case):
    chaffer_mm, sieve_mm, load = case
    usual = cut(MACHINE)[1]
    changes = {"fan_rpm": fan_rpm, "chaffer_front_mm": chaffer_mm, "chaffer_rear_mm": chaffer_mm}
    return (
        {**MACHINE.settings, **changes, "sieve_mm": sieve_mm},
        load * usual.grain_kg_s,
        load * usual.mog_kg_s,
    )


def fast(settings, grain_kg_s, mog_kg_s):
    """One pass of the same feed: whole, threshed grain, with nothing returned and so nothing spilt."""
    from harvest_sim.combine import shoe
    from harvest_sim.combine.fractions import FRACTIONS, HEAD, HUSK

    constants = shoe.constants(
        replace(MACHINE.thresher, unthreshed_share=0, broken_share=0),
        MACHINE.shoe,
        replace(MACHINE.elevators, return_capacity_kg_s=1e3),
    )
    tank, report = np.empty(HEAD), np.empty(len(shoe.Pass._fields))
    returned, tailings = np.zeros((2, len(FRACTIONS)))
    inputs = np.array(Load(grain_kg_s, mog_kg_s)), np.array(list(settings.values()), float)
    shoe.step(constants, FRACTIONS, *inputs, returned, tank, tailings, report)
    done = shoe.Pass._make(report)
    grain = np.array([done.lost_grain_kg_s, done.tailings_grain_kg_s]) / grain_kg_s
    return 100 * np.array([tank[HUSK:].sum() / tank.sum(), *grain])


def share(part, rest, kinds):
    """Per cent by mass, with Clopper and Pearson's 95 % interval on counts of particles of equal mass.

    A mixed count stands for as many equal particles as give the same variance. Where none was seen, the
    bound is for the mix of `kinds` that was fed.
    """

    def unit_mg(counts):
        return counts @ MASS_MG**2 / (counts @ MASS_MG)

    part_mg, rest_mg = unit_mg(part if part.any() else kinds), unit_mg(rest)
    some, others = part @ MASS_MG / part_mg, rest @ MASS_MG / rest_mg
    low = beta.ppf(0.025, some, others + 1) if some else 0.0
    by_count = np.array([some / (some + others), low, beta.ppf(0.975, some + 1, others)])
    return 100 * by_count * part_mg / (by_count * part_mg + (1 - by_count) * rest_mg)


def measured(counts):
    fed, tank, tailings, lost = np.array(counts[:4]) * IS_GRAIN
    impurity = share(counts.tank - tank, tank, counts.fed - fed)
    return np.array([impurity, share(lost, tank + tailings, fed), share(tailings, tank + lost, fed)])


def simulate(folder, fan_rpm, case):
    """Kept under a name that changes with the model's code, so that an old result is never reused."""
    sources = sorted(set(Path(particles.__file__).parent.glob("shoe*.py")))
    code = [ast.dump(ast.parse(each.read_bytes())) for each in sources if each.stem != "shoe_film"]
    given = conditions(fan_rpm, case)
    key = hashlib.sha256(repr((code, MACHINE.shoe, given, WARM_S, COUNT_S)).encode()).hexdigest()
    path = folder.claim(f"points/{key[:16]}.json")
    film_path = folder.claim("particle-shoe.gif") if (fan_rpm, case) == FILMED else None
    if not path.exists() or (film_path and not film_path.exists()):
        print(f"Running {fan_rpm} rpm, {label(case)}", file=sys.stderr)
        shoe = ParticleShoe(MACHINE.shoe, *given)
        film = Film(shoe, WARM_S + 1, WARM_S + 1 + FILM_S) if film_path else None
        counts = shoe.run(WARM_S, COUNT_S, int(fan_rpm * 100 + sum(case) * 10), film)
        if film:
            film.save(film_path)
        path.write_text(json.dumps(counts))
    return Counts._make(json.loads(path.read_text()))


def label(case):
    return "{} and {} mm, load x {:g}".format(*case)


def draw(path, found):
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, 6.8), layout="constrained")
        panels = figure.subplots(len(MEASURES), len(CASES), sharex=True, sharey="row")
        fans = np.linspace(FANS_RPM[0], FANS_RPM[-1], 37)
        for column, case in zip(panels.T, CASES, strict=True):
            curves = np.array([fast(*conditions(fan, case)) for fan in fans])
            points = np.array([measured(found[case, fan]) for fan in FANS_RPM])
            for axes, curve, (value, low, high) in zip(
                column, curves.T, points.transpose(1, 2, 0), strict=True
            ):
                axes.plot(fans, curve, label="fast shoe")
                errors = value - low, high - value
                axes.errorbar(
                    FANS_RPM, value, errors, fmt="o", color="C2", ms=4, capsize=2, label="particle shoe"
                )
                axes.set_yscale("asinh", linear_width=0.7)
                axes.minorticks_off()
                axes.yaxis.set_major_formatter("{x:g}")
            column[0].set_title(label(case))
            column[-1].set_xlabel("Fan, rpm")
        for axes, measure in zip(panels[:, 0], MEASURES, strict=True):
            axes.set(ylabel=measure, yticks=[0, 0.5, 1, 3, 10, 30, 100], ylim=(-0.1, 130))
        figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        figure.savefig(path, dpi=100)


def main():
    folder = OutputFolder(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/particle-shoe"))
    folder.check(["particle-shoe.png", "particle-shoe.gif"])
    found = {(case, fan): simulate(folder, fan, case) for case, fan in product(CASES, FANS_RPM)}
    print("Each cell is the fast shoe, then the particle shoe with its 95 % counting interval.")
    print("| Chaffer and sieve, load | Fan |", " | ".join(MEASURES), "| Grain piling up, % | Air, m/s |")
    agreed = np.zeros(len(MEASURES), int)
    for (case, fan), counts in found.items():
        quick, slow = fast(*conditions(fan, case)), measured(counts)
        agreed += (slow[:, 1] <= quick) & (quick <= slow[:, 2])
        cells = ["{:.2f}; {:.2f} ({:.2f}-{:.2f})".format(a, *b) for a, b in zip(quick, slow, strict=True)]
        fed, *left = np.array(counts[:4]) @ (MASS_MG * IS_GRAIN)
        piling = 100 * (1 - sum(left) / fed)
        print(f"| {label(case)} | {fan} | {' | '.join(cells)} | {piling:.0f} | {counts.rising_m_s:.1f} |")
    for measure, count in zip(MEASURES, agreed, strict=True):
        print(f"{measure}: the fast shoe is inside the interval at {count} of {len(found)} points")
    draw(folder.claim("particle-shoe.png"), found)
    print(f"Figure and animation: {folder.root}")


if __name__ == "__main__":
    main()
