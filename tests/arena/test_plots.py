import arena


def test_labels_are_drawn_as_typed(tmp_path):
    curves = [arena.Curve(r"$\bad{$", [1, 10], [1, 2], [0.1, 0.2]), arena.Curve("b", [1], [3])]
    arena.plot_curves(tmp_path / "p.svg", arena.Panel(curves, "rounds", "regret", log_x=True))
    drawn = (tmp_path / "p.svg").read_text()
    assert all(text in drawn for text in (r"$\bad{$", "rounds", "regret", "PolyCollection"))
