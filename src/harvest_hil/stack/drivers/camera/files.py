"""A video file or a folder of photos as a camera: each capture is the next picture."""

import re
from pathlib import Path

import cv2

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.protocols import BadReply, Frame, NoReply

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}


def _as_people_count(path: Path) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", path.name.lower())]


class FileCamera:
    def __init__(self, path: Path, clock: Clock) -> None:
        self._path, self._clock = path, clock
        self._number = 0
        self._photos: list[Path] = []
        self._video = cv2.VideoCapture()
        if path.is_dir():
            photos = (each for each in path.iterdir() if each.suffix.lower() in SUFFIXES)
            self._photos = sorted((each for each in photos if each.name[0] != "."), key=_as_people_count)
        elif path.is_file():
            self._video.open(str(path), cv2.CAP_FFMPEG)
        if not (self._photos or self._video.isOpened()):
            raise NoReply(f"{path} is neither a video nor a folder with photos; correct the link's port")

    def capture(self) -> Frame:
        if self._number < len(self._photos):
            image = cv2.imread(str(self._photos[self._number]))
        else:
            found, image = self._video.read()
            if not found:
                raise NoReply(f"{self._path} has no more pictures")
        self._number += 1
        if image is None:
            raise BadReply(f"{self._photos[self._number - 1]} is not a readable photo")
        return Frame(self._clock.now(), self._number, image)

    def inspect(self) -> str:
        return (
            f"{len(self._photos) or int(self._video.get(cv2.CAP_PROP_FRAME_COUNT))} pictures in {self._path}"
        )

    def close(self) -> None:
        self._video.release()
