"""What one browser tab is looking at. Views read it and set it; it builds no widgets."""

from functools import lru_cache
from pathlib import Path

import param

from coupled.errors import InputError
from coupled.study import folder as files
from coupled.study.study import Study


class State(param.Parameterized):
    study_name = param.String()
    view = param.String()
    study = param.Parameter()
    problem = param.String(doc="Why the chosen study could not be opened.")
    feature = param.String(doc="The feature last clicked, in any view.")
    text = param.String(doc="What was typed to try.")
    direction = param.Integer(0, doc="The chosen direction of Theorem 4; 0 for none.")
    eigenvalue = param.Integer(1, doc="The chosen direction of Theorem 5.")

    def __init__(self, folders: list[Path], study: Study | None = None) -> None:
        super().__init__(study=study)
        self.folders = folders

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

    def show(self, study: Study) -> None:
        name = next((name for name, path in self.studies().items() if path == study.folder), "")
        self.param.update(study=study, study_name=name, problem="")

    @param.depends("study_name", watch=True)
    def _open(self) -> None:
        # Only a listed study opens, so a name in the URL cannot reach any other folder.
        folder = self.studies().get(self.study_name)
        fresh = {"feature": "", "direction": 0, "eigenvalue": 1}
        if folder is None or self.study and self.study.folder == folder:
            self.param.update(**fresh)
            return
        try:
            files.settle(folder)
            study = _opened(folder, (folder / files.FACTS).stat().st_mtime_ns)
            self.param.update(study=study, problem="", **fresh)
        except (InputError, OSError) as error:
            self.param.update(study=None, problem=str(error), **fresh)


@lru_cache(maxsize=4)
def _opened(folder: Path, written: int) -> Study:
    """Tabs share a study, which nothing changes in place."""
    return Study.open(folder)
