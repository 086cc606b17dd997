import arena
from tests.arena.web.pages import LABELS, dead_links, page, play


def test_a_knockout_s_page_draws_its_bracket_and_groups(tmp_path):
    field = [arena.Entrant("random", label=label) for label in [*LABELS, "last"]]
    board = play("go:size=5", field, schedule="knockout", groups=3)
    index = arena.report(tmp_path / "site", replays=1)
    shown = page(index, "tournament-1")

    classes = [own.get("class") for tag, own in shown.elements if tag != "tr"]
    assert [classes.count(name) for name in ("tie", "tie bye", "through")] == [5, 2, 7]
    assert f"Bracket: {board.bracket.champion} wins" in shown.text
    assert shown.text.count(board.format) == 1
    assert all(words in shown.text for words in ("Semi-final", "Group C", "how far each went"))
    assert "<script>x" not in shown.source
    assert "bracket.css" in shown.links
    assert dead_links(index) == []
