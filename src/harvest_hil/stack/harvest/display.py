"""What the harvest stack can give a display, on a machine with every actuator."""

from harvest_hil.stack.control.interface import DEVICE_OF
from harvest_hil.stack.harvest.program import SIGNALS

_MOVED = (*(field for field in DEVICE_OF if field != "speed_kmh"), "drive_kmh", "gate_open", "light_level")
SHOWN = (*SIGNALS, *(f"commanded_{signal}" for signal in _MOVED))
OPENINGS = {
    "chaffer_front_mm": "front",
    "chaffer_rear_mm": "rear",
    "tail_mm": "tail",
    "sieve_mm": "lower sieve",
}
