"""The bench file's `camera` links."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from harvest_hil.stack.clock import Clock
from harvest_hil.stack.drivers.link import STUB, Device, Link, check_distinct
from harvest_hil.stack.drivers.ports import Port
from harvest_hil.stack.drivers.protocols import Camera


def source_kind(port: str) -> str:
    if " ! " in port:
        return "gstreamer"
    if "://" in port:
        return "stream"
    return "v4l2" if port.startswith("/dev/") else "files"


class CameraLink(Link):
    width: int | None = Field(None, gt=0)
    height: int | None = Field(None, gt=0)
    fps: float | None = Field(None, gt=0)
    fourcc: str = Field("MJPG", min_length=4, max_length=4)
    controls: dict[str, float] = Field(default_factory=dict)
    """OpenCV's CAP_PROP_ names in lower case, such as auto_exposure."""
    latency_s: float = Field(0.1, ge=0)
    """The longest time from the start of an exposure to the arrival of its frame. Assumed."""
    timeout_s: float = Field(0.6, gt=0, le=30)
    """Allowed for a frame, beyond the latency."""

    @field_validator("port")
    @classmethod
    def _locate(cls, port: str, info: ValidationInfo) -> str:
        if port.isdigit():
            return f"/dev/video{port}"
        if port == STUB or source_kind(port) != "files":
            return port
        return str((info.context or {}).get("folder", Path()).resolve() / Path(port).expanduser())

    def check(self, devices: Mapping[str, Device]) -> None:
        check_distinct("link", ((name, device.link) for name, device in devices.items()))

    def connect(
        self, devices: Mapping[str, Device], clock: Clock, port: Port | None, closing: ExitStack
    ) -> dict[str, Camera]:
        # Deferred: a bench file must load quickly where no camera is opened.
        from harvest_hil.stack.drivers.camera.files import FileCamera
        from harvest_hil.stack.drivers.camera.live import LiveCamera

        camera = (
            FileCamera(Path(self.port), clock)
            if source_kind(self.port) == "files"
            else LiveCamera(self, clock)
        )
        closing.callback(camera.close)
        return dict.fromkeys(devices, camera)
