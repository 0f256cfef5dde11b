"""Finds, reads and writes photos and video."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from harvest_models.data.orientation import upright_size

MAX_LABELLED_PIXELS = 80_000_000
PHOTO_ENDINGS = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".ppm",
    ".pgm",
    ".avif",
    ".heic",
}
VIDEO_ENDINGS = {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mjpeg", ".mjpg", ".mpg", ".wmv"}
_COUNTED_ENDINGS = {".mp4", ".mov", ".m4v", ".avi"}  # the others only estimate how many frames they hold
_NOT_PHOTOS = {"masks", "overlays", "__macosx"}


def find_photos(path: Path) -> list[Path]:
    """A file itself, or the photos and videos under a folder, without hidden ones, masks and overlays."""
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}")

    found = []
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = sorted(name for name in inner if name[0] != "." and name.lower() not in _NOT_PHOTOS)
        files = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        found += [file for file in files if file.suffix.lower() in PHOTO_ENDINGS | VIDEO_ENDINGS]
    if not found:
        raise ValueError(f"{path}: no photos or videos in this folder")
    return found


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_ENDINGS


@dataclass(frozen=True)
class Frame:
    """How a photo's pixels are stored."""

    stored_size: tuple[int, int]
    orientation: int
    """As in EXIF: 1 is upright."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, upright."""
        return upright_size(self.stored_size, self.orientation)


@contextmanager
def open_image(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """Whatever is wrong with it is a ValueError that names `path`. `content` stands in for the file."""
    try:
        with Image.open(path if content is None else io.BytesIO(content)) as opened:
            yield opened
    except UnidentifiedImageError:
        raise ValueError(f"{path}: not an image in a format that can be read, such as JPEG or PNG") from None
    except Image.DecompressionBombError:
        most = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise ValueError(f"{path}: it is over {most} megapixels: cut it into tiles") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_photo(path: Path, content: bytes | None = None, *, draft: bool = False) -> np.ndarray:
    """BGR bytes, as a viewer shows the file: turned upright, with transparent parts black.

    With `draft`, a JPEG comes quickly and at down to an eighth of its size.
    """
    with open_image(path, content) as opened:
        if draft:
            opened.draft(None, (64, 64))
        ImageOps.exif_transpose(opened, in_place=True)
        return cv2.cvtColor(np.asarray(_to_rgb(opened)), cv2.COLOR_RGB2BGR)


def inspect_photo(path: Path, content: bytes | None = None) -> Frame:
    """Decodes it as cheaply as it can, so as to fail now where `read_photo` would fail later."""
    with open_image(path, content) as opened:
        size = opened.size
        check_pixels(size)
        is_draft = opened.draft(None, (1, 1))
        _to_rgb(opened).load()
        # Pillow turns a TIFF as it loads it, and then drops the tag.
        orientation = opened.getexif().get(ExifTags.Base.Orientation, 1)
        return Frame(size if is_draft else opened.size, orientation if orientation in range(1, 9) else 1)


def check_pixels(size: tuple[int, ...]) -> None:
    if size[0] * size[1] > MAX_LABELLED_PIXELS:
        raise ValueError(
            f"{size[0]} x {size[1]} is over {MAX_LABELLED_PIXELS // 10**6} megapixels: cut it into tiles"
        )


def _to_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode == "F":
        raise ValueError("floating-point pixels have no set range: save it with 8 or 16 bits")
    if photo.mode.startswith("I"):  # Pillow's own conversion would clip 16-bit grey to white
        photo = Image.fromarray((np.asarray(photo) >> 8).clip(0, 255).astype(np.uint8))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "black"), photo.convert("RGBA"))
    return photo if photo.mode == "RGB" else photo.convert("RGB")


def read_video(path: Path) -> Iterator[np.ndarray]:
    if not path.is_file():
        raise ValueError(f"{path}: No such file or directory")
    if os.fsencode(path.absolute()) != str(path.absolute()).encode(errors="replace"):  # OpenCV would crash
        raise ValueError(f"{path}: a video's path must be valid UTF-8: rename it")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # it would add its own lines about a broken file
    # Absolute, so that FFmpeg cannot take the name for an address.
    video = cv2.VideoCapture(str(path.absolute()))
    try:
        promised, read = video.get(cv2.CAP_PROP_FRAME_COUNT), 0
        while (frame := video.read()[1]) is not None:
            read += 1
            yield frame
    finally:
        video.release()
    if not read:
        raise ValueError(f"{path}: not a video that can be read")
    if path.suffix.lower() in _COUNTED_ENDINGS and read < 0.9 * promised:
        raise ValueError(f"{path}: the video breaks off after {read} of its {promised:.0f} frames")


def write_image(path: Path, image: np.ndarray) -> None:
    """In the format of the path's ending. cv2.imwrite fails silently, and on some non-ASCII paths."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
