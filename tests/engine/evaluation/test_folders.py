"""Files are matched by the names that other programs give them. No file here holds an image: only names are read."""

import pytest

from engine import CrispZoomError
from engine.evaluation.folders import InputFolder, MatchError, ReferenceFolder, ResultFolder, dataset_name
from engine.methods import LabelledMethod, labelled_methods


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


@pytest.mark.parametrize("reference", ["baby.png", "baby_HR.png", "baby_GT.bmp", "babyx4.png"])
@pytest.mark.parametrize(
    "result",
    [
        "baby.png",
        "BABY.jpg",
        "babyx4.png",
        "baby_mine_x4.png",
        "babyx4_EDSR_Lx4_f256b32.png",
        "baby_x4_SR.png",
        "baby_LRBI_x4_RCAN.png",
        "baby_001_classicalSR_s64w8_max2.png",
        "baby-4xUltraSharp.png",
        "visualization/Set5/baby_out.png",
        "x4/baby.png",
    ],
)
def test_a_result_is_found_among_others(tmp_path, reference, result):
    others = "baby2.png", "babyface_x4.png", "baby_mine_x2.png", "x3/baby.png", "baby_x4_HR.png", "baby_x4_LR.png"
    [expected, *_] = touch(tmp_path / "results", result, *others, ".ipynb_checkpoints/baby-checkpoint.png")
    image = tmp_path / reference
    assert ResultFolder(tmp_path / "results", [image]).result_for(image, 4) == expected


def test_a_file_belongs_to_the_longest_name(tmp_path):
    names = "img_1", "img_10", "img_1_2", "max2", "max4", "ma", "img_001_SRF_4", "shot-1920x1080"
    images = [tmp_path / f"{name}.png" for name in names]
    results = touch(tmp_path / "results", *(f"{name}_mine.png" for name in names))
    folder = ResultFolder(tmp_path / "results", images)
    assert [folder.result_for(image, 4) for image in images] == results


def test_a_result_may_keep_its_inputs_name(tmp_path):
    [result], image = touch(tmp_path / "results", "img_001_SRF_4_LR.png"), tmp_path / "img_001_SRF_4_HR.png"
    assert ResultFolder(tmp_path / "results", [image]).result_for(image, 4) == result


def test_data_sets_that_share_names_are_kept_apart(tmp_path):
    image, sets = tmp_path / "img.png", ["Set5", "Set50", "Urban"]
    files = touch(tmp_path / "tree", "results-Set5/img_x2.png", "Set50/X2/img.png")
    for find in (
        ResultFolder(tmp_path / "tree", [image], sets).result_for,
        InputFolder(tmp_path / "tree", sets).input_for,
    ):
        image.touch()
        assert [find(image, 2, name) for name in sets[:2]] == files
        with pytest.raises(MatchError, match=r"img\.png: no"):
            find(image, 2, "Urban")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["bird.png"], "baby.png: no result for it in"),
        (["baby_x2.png"], "baby_x2.png is of another scale"),
        (["baby.png", "baby_mine_x4.png"], "both .*baby.png and .*baby_mine_x4.png could be its result"),
    ],
)
def test_a_missing_or_ambiguous_result_is_named(tmp_path, names, words):
    touch(tmp_path / "results", *names)
    with pytest.raises(MatchError, match=words):
        ResultFolder(tmp_path / "results", [tmp_path / "baby.png"]).result_for(tmp_path / "baby.png", 4)


def test_an_input_finds_its_reference(tmp_path):
    baby, _, other = touch(tmp_path, "baby_HR.png", "bird.png", "baby_2.png")
    folder = ReferenceFolder(tmp_path)
    inputs = "baby.png", "babyx4.png", "baby_LR.png", "baby_2x4.png"
    assert [folder.reference_for(tmp_path / "lr" / name) for name in inputs] == [baby, baby, baby, other]
    with pytest.raises(MatchError, match=r"head\.png: no reference"):
        folder.reference_for(tmp_path / "head.png")


@pytest.mark.parametrize("folder", ["Set5", "Set5/HR", "Set5/GTmod12", "Set5/image_SRF_4"])
def test_a_data_set_is_named_after_its_folder(tmp_path, folder):
    assert dataset_name(tmp_path / folder) == "Set5"


def test_labels_and_file_names_may_both_hold_an_equals_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "lr=0.1.pth", "0.1.pth", "a_x2.pth")
    readings = {
        "lr=0.1.pth": ("lr=0.1.pth", None),
        "Ours=lr=0.1.pth": ("lr=0.1.pth", "Ours"),
        "λ=2=bicubic": ("bicubic", "λ=2"),
        "=1+1=bicubic": ("bicubic", "=1+1"),
        "A=a_x{scale}.pth": ("a_x{scale}.pth", "A"),
        "Ours=missing": ("missing", "Ours"),
    }
    for text, reading in readings.items():
        assert LabelledMethod.of(text) == LabelledMethod(*reading)


def test_no_two_methods_share_a_name():
    names = [each.name for each in labelled_methods(["itsrn", "itsrn-best", "A=bicubic", "B=bicubic", "A=bicubic"])]
    assert names == ["itsrn-best", "A", "B"]
    with pytest.raises(CrispZoomError, match="two methods are called A"):
        labelled_methods(["A=bicubic", "A=nearest"])
