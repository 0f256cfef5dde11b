"""What the firmware tests share."""

from hypothesis import settings

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


class InstantMotor:
    def __init__(self, at=0.0):
        self.at, self.halts = at, 0

    def drive(self, target):
        self.at = target

    def halt(self):
        self.halts += 1

    def sense(self):
        return self.at


def say(firmware, text, t_s=0.0):
    return firmware.receive(bytes.fromhex(text), t_s).hex(" ").upper()


def in_pieces(firmware, data, size):
    return b"".join(firmware.receive(data[at : at + size], 0.0) for at in range(0, len(data), size))
