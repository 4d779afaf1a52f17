"""The `view` command: an image, two versions, a test set or a saved comparison.

What can be wrong with the arguments is found before the window opens.
"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine import methods
from engine.errors import CrispZoomError
from engine.evaluation.protocols import PROTOCOLS
from engine.images import images_in
from engine.methods import LabelledMethod, labelled_methods
from engine.methods.labelled import SCALE_FIELD
from viewer.cli import arguments
from viewer.cli.windows import add_zoom, open_window, show_window
from viewer.compare.setup import Loaded, Setup, load_setup
from viewer.compare.setup_file import read_setup
from viewer.files.reading import COMPARISON_SUFFIX, read_reference, read_still, sample
from viewer.files.sets import Pair
from viewer.state.versions import Versions

if TYPE_CHECKING:
    from viewer.window.window import Window


def add_commands(add: arguments.AddCommand) -> None:
    view = add("view", help="open the window (the word `view` may be left out)")
    what = view.add_mutually_exclusive_group()
    image_help = "an image, a folder of inputs, or a saved comparison"
    what.add_argument("image", nargs="?", type=Path, metavar="IMAGE", help=image_help)
    view.add_argument("second", nargs="?", type=Path, metavar="IMAGE2", help="another version, to compare with")
    what.add_argument("--sample", action="store_true", help="open the bundled sample and its reference")
    reference_help = "the same content, larger, to score against; or a folder of such. Without IMAGE it is reduced"
    view.add_argument("--reference", type=Path, metavar="FILE", help=reference_help)
    scale_help = "the reference's, if not what the sizes imply; or the factor by which it is reduced"
    view.add_argument("--scale", type=arguments.scale, metavar="S", help=scale_help)
    view.add_argument(
        "--jpeg", type=arguments.quality, metavar="Q", help="compress a reduced reference at this quality"
    )
    view.add_argument("--protocol", choices=PROTOCOLS, help="how to score (default: as last time)")
    method_help = (
        f"{arguments.METHOD_HELP}; or a folder of results. Repeat for several, of which the main view shows the "
        f"first (default: {methods.DEFAULT})"
    )
    view.add_argument("--method", action="append", default=[], dest="methods", metavar="[LABEL=]M", help=method_help)
    add_zoom(view)
    view.add_device()
    view.set_defaults(run=_view, method=methods.DEFAULT)


def _view(options: Namespace) -> None:
    if options.reference and options.second:
        raise CrispZoomError(f"{options.second}: give a second version or a --reference, but not both")
    if options.jpeg and (options.image or options.sample or not options.reference):
        raise CrispZoomError("--jpeg compresses a --reference that is reduced, and cannot go with an IMAGE")
    given = labelled_methods(options.methods)
    is_saved = options.image and options.image.suffix.lower() == COMPARISON_SUFFIX
    if is_saved and (options.second or options.reference or options.scale):
        raise CrispZoomError(f"{options.image}: a saved comparison has its own images, references and scale")
    setup, gone = read_setup(options.image) if is_saved else (_setup_from(options, given), [])
    setup = replace(setup, protocol=PROTOCOLS.get(options.protocol, setup.protocol))
    loaded = _load(setup, options)
    if given:
        own = tuple(_with_whole_path(each, loaded) for each in given)
        usual = () if setup.references else tuple(map(LabelledMethod, methods.COMPARED))
        setup = replace(setup, methods=(*(setup.methods or usual), *own), shown=str(own[0].method))
    waiting = [loaded]
    pairs = [Versions(loaded.pair.still, read_still(options.second))] if loaded and options.second else []
    del loaded  # The window lets go of the pixels when it opens another image, and so must this frame.

    async def opening(window: Window) -> bool:
        window.comparison.setups.apply(setup, waiting.pop())
        if len(given) > 1:
            window.state.panel_open = True
        if pairs:
            window.opener.show_versions(pairs.pop())
        show_window(window, options.zoom)
        if is_saved:
            window.comparison.setups.note_opened(options.image, gone)
        return True

    open_window(opening, options)


def _setup_from(options: Namespace, given: list[LabelledMethod]) -> Setup:
    image, reference = options.image, options.reference
    setup = Setup(image, scale=options.scale, jpeg_quality=options.jpeg)
    is_folder = image and image.is_dir()
    if reference and reference.is_dir() and not options.sample:
        inputs = image if is_folder or not image else image.parent
        if image and not is_folder and not image.exists():
            raise CrispZoomError(f"{image}: No such file or directory")
        return replace(setup, image=None if is_folder else image, inputs=inputs, references=reference)
    if is_folder and not reference and any(each.folder for each in given):
        return replace(setup, image=next(iter(images_in(image)), image))
    if is_folder and reference:
        raise CrispZoomError(f"{reference}: not a folder, and a folder of inputs needs a folder of references")
    return replace(setup, reference=reference)


def _load(setup: Setup, options: Namespace) -> Loaded | None:
    if options.sample:
        still, reference = sample()
        return Loaded(
            Pair(still, read_reference(still, setup.reference, setup.scale) if setup.reference else reference)
        )
    return load_setup(setup) if setup.image or setup.reference or setup.references else None


def _with_whole_path(each: LabelledMethod, loaded: Loaded | None) -> LabelledMethod:
    """Check that a method exists, with the reference's scale filled into its path."""
    reference = loaded.pair.reference if loaded else None
    scale = loaded.image_set.scale if loaded and loaded.image_set else reference and round(reference.grid.scale, 4)
    if not scale and SCALE_FIELD in str(each.method):
        raise CrispZoomError(f"{each.method}: {SCALE_FIELD} stands for a reference's scale, and there is no reference")
    name = str(each.at_scale(scale or 1).method)
    return LabelledMethod(name if name in methods.BUILT_IN else str(Path(name).absolute()), each.label)
