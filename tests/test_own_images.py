"""Images as a viewer shows them, and through a pretrained encoder."""

import numpy as np
import pytest
import torch
import transformers
from own_files import converted, new_rows, notes
from PIL import Image
from qstudy.config.datasets import parse_dataset
from qstudy.data.encoders.image import ImageEncoder
from qstudy.data.encoders.shards import embed_dataset
from qstudy.errors import QStudyError
from sklearn.datasets import load_sample_image

SHAPE = np.triu(np.ones((8, 8), np.uint8))


def folder_of(root, image_of, suffix="png", **options):
    for number in range(6):
        (folder := root / "photos" / "ab"[number // 3]).mkdir(parents=True, exist_ok=True)
        image_of(number).save(folder / f"{number}.{suffix}", **options)
    return root / "photos"


def first_image(folder):
    data = converted(folder, "images", size=8, colour=False)
    np.testing.assert_equal(new_rows(data, sorted(folder.glob("*/*"))), data["inputs"])
    return data["inputs"][0, ..., 0]


@pytest.mark.parametrize(("ink", "mode"), [(0, "RGBA"), (0, "LA"), (255, "RGBA"), (0, "P")])
def test_ink_on_a_transparent_ground_shows(tmp_path, ink, mode):
    image = Image.fromarray(np.dstack([np.full((8, 8, 3), ink, np.uint8), 255 * SHAPE]))
    found = first_image(folder_of(tmp_path, lambda _: image.convert(mode)))
    np.testing.assert_equal(found, np.where(SHAPE, ink, 255 - ink))


@pytest.mark.parametrize(
    ("low", "high", "dtype"), [(0, 4095, "u2"), (-900, 60, "i4"), (0, 1, "f4")]
)
def test_deep_images_share_the_range_that_they_use(tmp_path, low, high, dtype):
    def image(number):  # the first reaches half as high as the others
        return Image.fromarray((low + (high - low) * (SHAPE / (1 if number else 2))).astype(dtype))

    found = first_image(folder_of(tmp_path, image, "tif"))
    np.testing.assert_allclose(found, 128 * SHAPE, atol=1)


def test_a_hot_pixel_darkens_nothing(tmp_path):
    pixels = np.kron(SHAPE, np.full((4, 4), 4000, np.uint16))
    pixels[0, 31] = 65535
    assert first_image(folder_of(tmp_path, lambda _: Image.fromarray(pixels)))[1, 5] == 255


def test_masks_are_scaled_to_their_brightest(tmp_path):
    data = converted(folder_of(tmp_path, lambda _: Image.fromarray(SHAPE)), "images")
    assert data["deviation"].tolist() == [1, 1, 1] and "brightest pixel is 1" in notes(data)


def test_photos_stand_upright(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    lying = Image.fromarray(np.rot90(255 * SHAPE))
    folder = folder_of(tmp_path, lambda _: lying, "jpg", exif=exif, quality=100)
    np.testing.assert_allclose(first_image(folder), 255 * SHAPE, atol=3)
    data = converted(folder, "images", size=8)
    np.testing.assert_equal(new_rows(data, [Image.open(folder / "a/0.jpg")]), data["inputs"][:1])


def test_all_corrupt_images_are_named_at_once(tmp_path):
    folder = folder_of(tmp_path, lambda _: Image.fromarray(SHAPE))
    for name in ("a/0.png", "b/4.png"):
        (folder / name).write_text("cut")
    with pytest.raises(QStudyError, match=r"0\.png.*\n.*4\.png"):
        converted(folder, "images")


def photo(number):
    return Image.fromarray(load_sample_image("china.jpg")[: 60 + 9 * number, -90:])


@pytest.mark.parametrize("family", ["ResNet", "ViT"])
def test_a_folder_through_an_encoder(tmp_path, family, caplog):
    if family == "ResNet":
        config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8, 8], depths=[1, 1])
    else:
        sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
        config = transformers.ViTConfig(image_size=48, num_hidden_layers=1, **sizes)
    model = transformers.AutoModelForImageClassification.from_config(config).eval()
    processor = transformers.ViTImageProcessorPil(size={"height": 48, "width": 48})
    for part in (model, processor):
        part.save_pretrained(tmp_path / "tiny")
    with torch.no_grad():
        outputs = model.base_model(**processor([*map(photo, range(6))], return_tensors="pt"))
    expected = outputs[1].flatten(1) if family == "ResNet" else outputs[0][:, 0]

    folder = folder_of(tmp_path, photo)
    dataset = parse_dataset({"kind": "images", "path": folder, "encoder": str(tmp_path / "tiny")})
    assert dataset.is_embedded and not parse_dataset({"kind": "mnist"}).is_embedded
    data = converted(folder, "images")
    caplog.set_level("INFO", "qstudy")
    for to_do in (1, 0):
        found = embed_dataset(tmp_path / "out.h5", dataset.embedding, tmp_path / "shards")
        assert f"{to_do} of 1 shards" in caplog.messages[-1]
        np.testing.assert_allclose(found["inputs"], expected, atol=1e-5)
    keys = {"encoder": dataset.embedding, "encoder_identity": found["encoder_identity"].item()}
    given = [folder / "a/0.png", photo(1), np.asarray(photo(2))]
    np.testing.assert_allclose(new_rows(data, given, **keys), expected[:3], atol=1e-5)
    with pytest.raises(QStudyError, match="other weights"):
        new_rows(data, given, **keys | {"encoder_identity": "0"})


def test_timms_resnet_gives_timms_vector():
    vector = ImageEncoder("timm/resnet18.a1_in1k")([load_sample_image("flower.jpg")])[0]
    # From timm 1.1.0: create_model(..., num_classes=0) on its own transform of the image.
    np.testing.assert_allclose([vector.sum(), vector.max()], [108.7184, 1.85529], rtol=1e-3)
