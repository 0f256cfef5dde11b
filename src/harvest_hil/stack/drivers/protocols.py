"""What the loop asks of a device. Values are in the machine's units (mm, rpm), never the device's.

Every call returns or raises a `DeviceError` within the driver's own timeout, waiting only through its
injected clock or port. A driver that has raised may be called again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


class DeviceError(Exception):
    """A device failed to do what was asked. The loop rides it out, and arms the device again."""


class NoReply(DeviceError):
    """Silence: the device is off or unplugged, or the message was lost."""


class BadReply(DeviceError):
    """An answer came, but was corrupt or reported a fault."""


class Unsafe(DeviceError):
    """The device answers, but is set up so that it would not stop if the host died."""


@dataclass(frozen=True, slots=True)
class Reading:
    t_s: float
    """When the values arrived, on the stack's clock."""
    values: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Frame:
    t_s: float
    """When it was taken, on the stack's clock."""
    number: int
    """Counts every frame that the camera delivered."""
    image: Any
    """BGR bytes, height x width x 3. The loop only hands it to the perceiver."""


class Actuator(Protocol):
    def arm(self) -> None:
        """Starts the device's watchdog and enables it, without moving it. Repeating it is harmless."""

    def command(self, value: float) -> None:
        """Sets the target; does not wait for it to be reached."""

    def position(self) -> float:
        """Where it is, as well as the device can tell. Feeds the watchdog; raises if that has tripped."""

    def make_safe(self, value: float) -> None:
        """Sends it to its safe value so that it gets there with no further traffic."""


class Sensor(Protocol):
    def read(self) -> Reading:
        """The newest reading, however old. Raises `NoReply` if there has been none."""


class Camera(Protocol):
    def capture(self) -> Frame:
        """A frame exposed after this call began."""


class Display(Protocol):
    def show(self, values: Mapping[str, float]) -> None:
        """Publishes those of the stack's signals that the device knows."""


Driver = Actuator | Sensor | Camera | Display
