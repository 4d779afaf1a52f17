"""How commands write figures. Qt is imported only if one is asked for."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import CrispZoomError
from engine.evaluation.figure_content import Figure
from engine.files import check_free, check_not_inputs
from engine.methods import LabelledMethod
from viewer.cli.terminal import tell


def check_figure(path: Path, images: Sequence[Path], methods: Sequence[LabelledMethod], force: bool) -> None:
    """Refuse a figure that could not be written, before any work is done for it."""
    try:
        from viewer.compare.figure_file import check_figure_path
    except ImportError as error:
        advice = "install the system libraries that the README lists; no display is needed"
        raise CrispZoomError(f"{path}: figures are drawn by Qt, which cannot load ({error}); {advice}") from error
    check_figure_path(path)
    check_not_inputs([path], [*images, *(Path(str(each.method)) for each in methods)])
    check_free(path, force)


def write_figure(path: Path, figure: Figure) -> None:
    from viewer.compare.figure_file import missing_letters, qt_application, save_figure

    with qt_application():
        save_figure(figure, path)
        if missing := missing_letters(figure):
            tell(f"{path}: no installed font has {missing}; install one that does, such as Noto Sans, and try again")
