from pathlib import Path

import pytest

import arena
from arena.web.folder import SiteFolder

SITE = {"pages/a.html": b"a", "pages/b.html": b"b\n", "index.html": b"index"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_only_the_reports_own_stale_pages_are_removed(tmp_path):
    SiteFolder(tmp_path).replace(SITE)
    theirs = {"go9.toml": b"1", "go9.md": b"2", "pages/copy.html": b"a", "pages/a.html": b"edited"}
    for name, data in (theirs | {"pages/b.html": b"b\r\n"}).items():
        (tmp_path / name).write_bytes(data)
    SiteFolder(tmp_path).replace({"index.html": b"new"})
    assert contents(tmp_path) == theirs | {"index.html": b"new"}


@pytest.mark.parametrize("name", ["index.html", "pages/b.html", "pages/manifest.json", "pages"])
def test_somebody_elses_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(arena.UsageError, match=name):
        SiteFolder(tmp_path).replace(SITE)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_manifest_cannot_name_files_outside_the_site(tmp_path):
    SiteFolder(tmp_path).replace(SITE)
    manifest = tmp_path / "pages/manifest.json"
    manifest.write_text(manifest.read_text().replace("pages/a.html", "pages/../notes.md"))
    (tmp_path / "notes.md").write_bytes(b"a")
    SiteFolder(tmp_path).replace({"index.html": b"new"})
    assert (tmp_path / "notes.md").exists()


def test_a_report_that_was_stopped_halfway_can_be_written_again(tmp_path, monkeypatch):
    SiteFolder(tmp_path).replace(SITE)
    write = Path.write_bytes

    def until_the_disk_is_full(path, data):
        if data == b"last":
            raise OSError(28, "No space left on device")
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", until_the_disk_is_full)
    with pytest.raises(arena.ArenaError, match="No space left"):
        SiteFolder(tmp_path).replace(
            {"pages/a.html": b"2", "pages/c.html": b"c", "index.html": b"last"}
        )
    SiteFolder(tmp_path).replace({"index.html": b"again"})
    assert contents(tmp_path) == {"index.html": b"again"}


def test_the_command_refuses_a_folder_with_another_index(cli, tmp_path):
    (tmp_path / "index.html").write_text("my blog")
    done = cli("report", "--out", ".")
    assert done.returncode == 2
    assert "nothing was written" in done.stderr
    assert contents(tmp_path) == {"index.html": b"my blog"}
