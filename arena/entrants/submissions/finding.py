"""Finds each person's bot in a folder or an archive of submissions."""

from __future__ import annotations

import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from arena.entrants.digests import file_digest
from arena.entrants.entrant import check_size
from arena.entrants.entry import DropReason, as_text
from arena.entrants.submissions import main_file, names
from arena.entrants.submissions.exports import Upload, uploads_in
from arena.entrants.submissions.members import UNREADABLE
from arena.entrants.submissions.unpacking import Unpacker
from arena.errors import UsageError, is_disk_full

_DOCUMENT: Final = re.compile(
    r"(?!readme|licen[cs]e|requirements|notes).*"
    r"\.(pdf|docx?|odt|rtf|pages|txt|rar|7z|gz|c|cc|cs|go|rs|rb|pl|ts|r|m|jl|jar|exe|pyw)",
    re.IGNORECASE,
)
"""A loose file that somebody may have handed in as their bot, as opposed to data or a README."""

log = logging.getLogger("arena")


@dataclass(frozen=True)
class Submission:
    """Where one person's bot is, or why none could be found."""

    label: str
    bot: Path | None = None
    """The source file or the bot.toml to load."""
    submitter: str = ""
    """Identifies the person on their course site, such as `canvas:10001`."""
    owns_folder: bool = False
    """Whether all that lies beside `bot` is this person's."""
    problem: DropReason | None = None
    detail: str = ""


def is_collection(path: Path) -> bool:
    """Whether a path is a folder or an archive of submissions, and not one bot."""
    if path.is_dir():
        return not (path / names.MANIFEST).is_file()
    return _is_wrapper(path)


def find_submissions(path: Path, unpacked: Path) -> list[Submission]:
    """One submission for each person. Files that cannot be loaded in place go under `unpacked`."""
    with Unpacker(unpacked) as unpacker:
        is_temporary = names.is_archive(path.name) and path.is_file()
        if is_temporary:
            uploads, loose = _sorted_out(unpacker.open_export(path), is_temporary=True)
        elif path.is_dir():
            uploads, loose = _sorted_out(path, is_temporary=False)
        else:
            uploads, loose = [Upload(names.split_suffix(path.name)[0], parts={path.name: path})], []
        if is_temporary and any(each.bot for each in loose):
            loose = _kept_together(loose, unpacker)
        found = [*loose, *_from_uploads(uploads, unpacker, is_temporary=is_temporary)]
    if not found:
        raise UsageError(f"{path} holds no bot: it has no source file, folder or archive in it")
    labels = Counter(each.label for each in found)
    found = [_with_id(each) if labels[each.label] > 1 else each for each in found]
    return sorted((replace(each, label=as_text(each.label)) for each in found), key=_by_label)


def find_one_submission(label: str, file: Path, unpacked: Path, max_bytes: int) -> Submission:
    """The bot in one person's file or archive, which is given a folder under `unpacked`."""
    with Unpacker(unpacked, max_bytes) as unpacker:
        upload = Upload(label, parts={file.name: file})
        [found] = _from_uploads([upload], unpacker, is_temporary=True)
    return found


def _is_wrapper(file: Path) -> bool:
    """Whether a file may hold code that must be taken out of it: an archive, notebook or text."""
    is_source = names.split_suffix(file.name)[1] in names.SOURCE_SUFFIXES
    return names.may_hold_code(file.name) and not is_source


def _by_label(submission: Submission) -> str:
    return f"{submission.label}.py"  # As file names sort, which is the order of entry.


def _with_id(namesake: Submission) -> Submission:
    number = namesake.submitter.partition(":")[2]
    return replace(namesake, label=f"{namesake.label} ({number})") if number else namesake


def _sorted_out(folder: Path, *, is_temporary: bool) -> tuple[list[Upload], list[Submission]]:
    """Splits a folder into uploads that must be searched, and loose files that need not be."""
    entries = names.listed(folder)
    if (folder / names.MANIFEST).is_file():
        return [Upload(folder.name, parts={"": folder})], []
    uploads, others = uploads_in(folder, entries)
    if not uploads and (inner := _wrapped_folder(others, is_temporary=is_temporary)):
        return _sorted_out(inner, is_temporary=is_temporary)
    others = [entry for entry in others if not entry.name.startswith("__")]
    sources = [e for e in others if e.suffix.lower() in names.SOURCE_SUFFIXES and e.is_file()]
    check_size(len(uploads) + len(sources) + sum(entry.is_dir() for entry in others))
    used_by = {source: main_file.modules_of(source) for source in sources}
    used = {
        place for files in used_by.values() for file in files for place in (file, *file.parents)
    }
    loose = []
    for source in sources:
        is_agent_py = source.name.lower() == "agent.py"
        label = folder.name if is_agent_py else source.stem
        is_bot = is_agent_py or main_file.defines_bot(source)
        if not is_bot and (source in used or main_file.defines_game(source)):
            continue
        if is_agent_py or source.suffix.lower() != ".py" or main_file.may_define_agent(source):
            loose.append(Submission(label, source))
        else:
            loose.append(
                Submission(label, problem="empty", detail=f"{source.name} {main_file.NO_AGENT}")
            )
    unread = [entry for entry in others if entry not in used_by and _is_handed_in(entry, used)]
    return [*uploads, *_one_each(unread, {source.stem for source in sources})], loose


def _kept_together(loose: Sequence[Submission], unpacker: Unpacker) -> list[Submission]:
    """Copies an archive's loose bots to one lasting folder, where they lie as they did in it.

    A folder for each would give a bot any file that it names, even a classmate's.
    """
    bots = [each.bot for each in loose if each.bot]
    files = {file for bot in bots for file in (bot, *main_file.modules_of(bot))}
    level = bots[0].parent
    code = (*names.SOURCE_SUFFIXES, ".h", ".hpp")
    files.update(file for file in level.iterdir() if file.suffix.lower() in code)
    parts = {str(file.relative_to(level)): file for file in files}
    kept = unpacker.gather(level.name, parts, open_packed=False)
    return [replace(each, bot=kept / each.bot.name) if each.bot else each for each in loose]


def _wrapped_folder(entries: Sequence[Path], *, is_temporary: bool) -> Path | None:
    """The folder that holds the whole class, if it is all that there is at this level."""
    content = [entry for entry in entries if entry.is_dir() or names.may_hold_code(entry.name)]
    if len(content) != 1 or not (inner := content[0]).is_dir():
        return None
    inside = names.listed(inner)
    if uploads_in(inner, inside)[0]:
        return inner
    # Zipping a folder puts it inside the archive. It is one person's if it has only one bot.
    is_one_persons = len(main_file.candidates_in(inner)) == 1 and not any(
        names.is_archive(entry.name) or names.is_notebook(entry.name) for entry in inside
    )
    return inner if is_temporary and not is_one_persons else None


def _is_handed_in(entry: Path, used: set[Path]) -> bool:
    """Whether something that is no source file is a submission, and not data or the contest's."""
    if not entry.is_dir():
        if names.may_hold_code(entry.name):
            # Naming a classmate's file, or "*.zip", in one's code must not knock them out.
            return entry not in used or _is_packed_bot(entry)
        return bool(_DOCUMENT.fullmatch(entry.name)) and entry not in used
    if (entry / "agent.py").exists():
        return True
    is_results = (entry / "index.html").exists() or any(entry.glob("*.db"))
    if entry in used or is_results:
        packed = (file for file in names.files_in(entry) if _is_packed_bot(file))
        return bool(main_file.candidates_in(entry)) or any(packed)
    return True


def _is_packed_bot(file: Path) -> bool:
    """Whether a file may be a bot in a wrapper. A zip with no code in it is a saved model."""
    if zipfile.is_zipfile(file) and names.is_archive(file.name):
        with suppress(*UNREADABLE), zipfile.ZipFile(file) as archive:
            return any(map(names.may_hold_code, archive.namelist()))
    return _is_wrapper(file)


def _one_each(entries: Sequence[Path], taken: set[str]) -> Iterator[Upload]:
    """An upload for each folder, and one for all the files with a name that is still free."""
    folders = {entry.name: entry for entry in entries if entry.is_dir()}
    yield from (Upload(name, parts={"": folder}) for name, folder in folders.items())
    files: dict[str, Upload] = {}
    for file in (entry for entry in entries if not entry.is_dir()):
        stem = names.split_suffix(file.name)[0]
        if stem in taken or stem in folders:
            log.warning("%s is ignored, since %s has another submission", file, stem)
        else:
            files.setdefault(stem, Upload(stem)).parts[file.name] = file
    yield from files.values()


def _from_uploads(
    uploads: Sequence[Upload], unpacker: Unpacker, *, is_temporary: bool
) -> Iterator[Submission]:
    searched = []
    for upload in uploads:
        submission = Submission(upload.label, submitter=upload.submitter, owns_folder=True)
        try:
            folder = _folder_for(upload, unpacker, is_temporary=is_temporary)
            searched.append((submission, folder, main_file.candidates_in(folder)))
        except (UsageError, OSError) as error:
            if is_disk_full(error):  # It is not this person's fault, so they must not be left out.
                raise
            yield replace(submission, problem="unreadable", detail=str(error))
    # A file that most of the class has beside another bot is the example that they were given.
    digests = [{f: file_digest(f) for f in files} for _, _, files in searched if len(files) > 1]
    copies = Counter(digest for own in digests for digest in set(own.values()))
    common = {digest for digest, times in copies.items() if times > max(1, len(searched) / 2)}
    handed_out = {file for own in digests for file, digest in own.items() if digest in common}
    for submission, folder, candidates in searched:
        if not candidates:
            yield _without_candidates(submission, folder)
            continue
        try:
            yield replace(submission, bot=main_file.choose_file(candidates, folder, handed_out))
        except main_file.SeveralBotsError as error:
            yield replace(submission, problem="ambiguous", detail=str(error))


def _folder_for(upload: Upload, unpacker: Unpacker, *, is_temporary: bool) -> Path:
    """The person's own folder if their bot can be loaded from there, or else an unpacked copy."""
    own = upload.parts.get("") if len(upload.parts) == 1 and not is_temporary else None
    if own and upload.submitter:
        for file in names.files_in(own):
            if not file.resolve().is_relative_to(own.resolve()):
                raise UsageError(f"{file} is a link that reaches outside its folder")
    if own and (
        main_file.candidates_in(own)
        or all(file.suffix.lower() == ".py" for file in names.files_in(own))
    ):
        return own
    return unpacker.gather(upload.label, upload.parts)


def _without_candidates(submission: Submission, folder: Path) -> Submission:
    """Tries the only file that might hold a bot after all, or else says what was found."""
    files = list(names.files_in(folder))
    scripts = [file for file in files if file.suffix.lower() == ".py"]
    if len(possible := [file for file in scripts if main_file.may_define_agent(file)]) == 1:
        return replace(submission, bot=possible[0])
    shown = ", ".join(str(file.relative_to(folder)) for file in (scripts or files)[:5])
    if len(scripts) == 1:
        detail = f"{shown} {main_file.NO_AGENT}"
    elif scripts:
        detail = f"each of its files ({shown}) {main_file.NO_AGENT}"
    elif files:
        kinds = ", ".join(names.SOURCE_SUFFIXES)
        detail = f"it holds {shown}, but no program ({kinds}), notebook, zip, tarball or bot.toml"
    else:
        detail = "it holds no files"
    return replace(submission, problem="empty", detail=detail)
