import math

import numpy as np
import pytest

from arena_plugins.papers import jarosz
from arena_plugins.papers.experiment import result_row


def test_an_interval_is_students():
    assert result_row("", "", None, [1, 2, 3]).interval == pytest.approx(
        (-0.4841, 4.4841), abs=1e-4
    )
    assert result_row("", "", None, [1]).interval is None


def test_equation_3_agrees_with_a_simulation():
    rng = np.random.default_rng(0)
    wins = rng.binomial(100, [0.5] + [0.4] * 9, (200_000, 10)) + rng.random((200_000, 10))
    assert jarosz.explore_first_regret() == pytest.approx(
        90 + 900 * np.mean(wins.argmax(1) > 0), abs=3
    )


def test_thompsons_regret_grows_with_the_logarithm_at_the_theorems_slope():
    assert jarosz.asymptotic_slope() == pytest.approx(0.9 / 0.0201355, rel=1e-5)
    [row], _ = jarosz.logarithmic_growth(seeds=6)
    assert row.ours == pytest.approx(row.paper, rel=0.4)


@pytest.mark.parametrize("agent", ["thompson", "thompson-gaussian"])
def test_thompsons_worst_regret_grows_with_the_square_root(agent):
    def regret(pulls):
        gap = math.sqrt(10 * math.log(10) / pulls)
        return jarosz.regret_curves(agent, 10, gap, pulls, seeds=12)[:, -1].mean()

    assert math.log(regret(16_000) / regret(1_000), 16) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bandits", {"random": (900, pytest.approx(900, abs=10))}),
        ("traveler", {"marmq (shared tables)": (88, 97), "nash-q": (8, 2)}),
        ("centipede", {"marmq": (4, 5), "nash-q": (0, 0)}),
        ("gridworld", {"marmq": (50, 49.5)}),
    ],
)
def test_prints_the_papers_figure_beside_ours_and_draws_a_plot(name, expected, cli, tmp_path):
    rows = cli.json("reproduce", name, "--seeds", 1, "--out", "plots")
    found = {row["agent"]: (row["paper"], row["ours"]) for row in rows}
    assert {agent: found[agent] for agent in expected} == expected
    assert (tmp_path / "plots" / f"reproduce-{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_place_for_the_plot_is_refused_before_any_play(cli, tmp_path):
    (tmp_path / "file").touch()
    for out in ("plot.doc", "file/plot.png"):
        done = cli("reproduce", "traveler", "--out", out)
        assert done.returncode == 2
        assert "Playing" not in done.stderr
