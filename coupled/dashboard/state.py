"""What one browser tab is looking at. Views read it and set it; it builds no widgets."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import param

from coupled.errors import InputError
from coupled.study import folder as files
from coupled.study.study import Study


class State(param.Parameterized):
    study_name = param.String()
    names = param.List(doc="Of the studies to choose from.")
    view = param.String()
    study = param.Parameter()
    problem = param.String(doc="Why the chosen study could not be opened.")
    feature = param.String(doc="The feature last chosen, in any view.")
    search = param.String(doc="What was typed to find a feature.")
    text = param.String(doc="What was typed to try.")
    direction = param.Integer(0, doc="The chosen direction of Theorem 4; 0 for none.")
    eigenvalue = param.Integer(1, doc="The chosen direction of Theorem 5.")

    def __init__(self, folders: list[Path], study: Study | None = None, width: int = 1240) -> None:
        """A notebook has no `folders`, and shows one `study`. `width` is about the room it has."""
        super().__init__(study=study)
        self.folders, self.width = folders, width
        self._folder = study.folder if study and study.has(files.FACTS) else None
        self._version: tuple | None = None
        self.refresh()

    @property
    def home(self) -> Path:
        """Where new studies go."""
        folder = self.folders[-1].resolve()
        return folder.parent if files.is_study(folder) else folder

    def studies(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in (
            folder.resolve() for folder in [*self.folders, *([self.home] if self.folders else [])]
        ):
            for path in [folder] if files.is_study(folder) else sorted(folder.glob("[!.]*")):
                if files.is_study(path) and path not in found.values():
                    found[f"{folder.name}/{path.name}" if path.name in found else path.name] = path
        return found

    def show(self, folder: Path) -> None:
        self.study_name = next(name for name, path in self.studies().items() if path == folder)
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the disk, where a study may have been run again, made or removed."""
        if not (self.folders or self._folder):
            return
        studies = self.studies()
        self.names = list(studies)
        # Only a listed study opens, so a name in the URL cannot reach any other folder.
        folder = self._folder or studies.get(self.study_name)
        if (version := (folder or self.study_name, _written(folder))) == self._version:
            return
        self._version, study = version, None
        problem = f"There is no study “{self.study_name}” here." if self.study_name else ""
        try:
            study, problem = (_opened(*version), "") if folder else (None, problem)
        except InputError as error:
            problem = str(error)
        self.param.update(study=study, problem=problem, direction=0, eigenvalue=1)

    @param.depends("study_name", watch=True)
    def _open(self) -> None:
        self.refresh()


def _written(folder: Path | None) -> int:
    if folder is not None:
        with suppress(OSError):
            files.settle(folder)
            return (folder / files.FACTS).stat().st_mtime_ns
    return 0


@lru_cache(maxsize=4)
def _opened(folder: Path, written: int) -> Study:
    """Tabs share a study, which nothing changes in place."""
    return Study.open(folder)
