"""A running camera. A thread takes every frame, so that none waits in a queue and is used late."""

from __future__ import annotations

import os
import re
import threading
import zlib
from collections.abc import Callable

import cv2

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.camera.link import CameraLink, source_kind
from harvest_hil.stack.drivers.protocols import BadReply, DeviceError, Frame, NoReply

OPEN_TIMEOUT_MS = 5000
REOPEN_S = 0.2


def _label(link: CameraLink) -> str:
    """The port without the password that a camera's URL may hold."""
    return re.sub(r"(?<=://)[^/]*@", "", link.port)


def open_capture(link: CameraLink) -> cv2.VideoCapture:
    kind = source_kind(link.port)
    if kind == "gstreamer":
        if not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
            raise NoReply(
                "this OpenCV has no GStreamer, as pip's builds never do; uninstall it and use the system's,"
                " from an environment made with --system-site-packages"
            )
        capture = cv2.VideoCapture(link.port, cv2.CAP_GSTREAMER)
    elif kind == "stream":
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Or it prints a line for every bad frame.
        stall_ms = round(1000 * max(2.0, link.timeout_s))
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, stall_ms]
        capture = cv2.VideoCapture(link.port, cv2.CAP_FFMPEG, limits)
    else:
        capture = cv2.VideoCapture(link.port, cv2.CAP_V4L2)
    if not capture.isOpened():
        remedy = "is on and not in use" + (", and that you are in the group video" if kind == "v4l2" else "")
        raise NoReply(f"cannot open {_label(link)}; check that the camera {remedy}")
    if kind == "v4l2":
        configure(capture, link)
    return capture


def configure(capture: cv2.VideoCapture, link: CameraLink) -> None:
    # The format goes first: V4L2 would choose YUYV, which at full size is too much for USB 2.
    form = {"fourcc": cv2.VideoWriter.fourcc(*link.fourcc), "frame_width": link.width}
    for name, value in {**form, "frame_height": link.height, "fps": link.fps, **link.controls}.items():
        control = getattr(cv2, "CAP_PROP_" + name.upper(), None)
        if control is None:
            capture.release()
            raise InputError(
                f"unknown camera control {name!r}; use OpenCV's CAP_PROP_ names, such as exposure"
            )
        if value is not None and not capture.set(control, value):
            capture.release()
            raise BadReply(f"{link.port} refuses {name}; see `v4l2-ctl -d {link.port} --list-formats-ext -L`")


class LiveCamera:
    def __init__(
        self, link: CameraLink, clock: Clock, opener: Callable[[CameraLink], cv2.VideoCapture] = open_capture
    ) -> None:
        self._link, self._clock, self._opener = link, clock, opener
        self._changed = threading.Condition()
        self._trigger_s: float | None = None
        self._frame: Frame | None = None
        self._count = 0
        self._last_checksum: int | None = None
        self._trouble = ""
        self._crash: Exception | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(opener(link),), name="camera", daemon=True)
        self._thread.start()

    def capture(self) -> Frame:
        link = self._link
        with self._changed:
            self._trigger_s, self._frame = self._clock.now(), None
            self._changed.wait_for(lambda: self._frame or self._crash, link.latency_s + link.timeout_s)
            self._trigger_s, frame = None, self._frame
        if self._crash:
            raise RunError(f"the camera's reader failed: {describe(self._crash)}") from self._crash
        if frame is None:
            raise NoReply(self._trouble or f"{_label(link)} sends no frames; check its cable and timeout_s")
        height, width = frame.image.shape[:2]
        if (link.width or width, link.height or height) != (width, height):
            raise BadReply(f"{_label(link)} sends {width} x {height}; set a width and height that it offers")
        # Sensor noise makes true frames differ. Some back ends repeat their last after an unplugging.
        checksum, before = zlib.crc32(frame.image), self._last_checksum
        self._last_checksum = checksum
        if checksum == before:
            raise BadReply(f"{_label(link)} is frozen or in the dark; check the light, then plug it in again")
        return frame

    def inspect(self) -> str:
        first, last = self.capture(), self.capture()
        height, width = last.image.shape[:2]
        rate = (last.number - first.number) / (last.t_s - first.t_s)
        return f"{width} x {height} at {rate:.0f} frames a second"

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self, capture: cv2.VideoCapture) -> None:
        try:
            while True:
                self._take_frames(capture)
                capture.release()
                if self._stop.wait(REOPEN_S):
                    return
                try:
                    capture, self._trouble = self._opener(self._link), ""
                except DeviceError as error:
                    self._trouble = str(error)
        except Exception as error:
            with self._changed:
                self._crash = error
                self._changed.notify_all()

    def _take_frames(self, capture: cv2.VideoCapture) -> None:
        # The short wait keeps a back end that returns at once from taking a whole core.
        while not self._stop.wait(0.001):
            began_s, trigger_s = self._clock.now(), self._trigger_s
            if not capture.grab():
                return
            self._count += 1
            exposed_s = self._clock.now() - self._link.latency_s
            if trigger_s is None or min(began_s, exposed_s) < trigger_s:
                continue
            found, image = capture.retrieve()
            with self._changed:
                if found and self._trigger_s == trigger_s and self._frame is None:
                    self._frame = Frame(exposed_s, self._count, image)
                    self._changed.notify_all()
