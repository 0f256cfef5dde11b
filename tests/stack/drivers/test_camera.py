import threading
import time
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from harvest_hil.errors import InputError, RunError
from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import Bench, inspect_bench, open_drivers
from harvest_hil.stack.drivers.camera.link import CameraLink
from harvest_hil.stack.drivers.camera.live import LiveCamera, configure
from harvest_hil.stack.drivers.conformance import check_camera
from harvest_hil.stack.drivers.protocols import BadReply, NoReply
from scripted_port import one_device


class QueueingCapture:
    """Exposes a frame every 10 ms and queues them all, as OpenCV's back ends do. A frame holds its number."""

    def __init__(self, clock):
        self.clock, self.taken, self.mode = clock, 0, "sound"
        self.unblock = threading.Event()

    def grab(self):
        if self.mode == "blocked":
            self.unblock.wait()
        if self.mode == "broken":
            raise KeyError("bug")
        if self.mode == "sound":
            self.taken += 1
            self.clock.sleep_until(self.taken * 0.01)
        return self.mode != "gone"

    def retrieve(self):
        return True, np.frombuffer(self.taken.to_bytes(12, "little"), np.uint8).reshape(2, 2, 3)

    def release(self):
        pass


@contextmanager
def live(**settings):
    clock = WallClock()
    capture = QueueingCapture(clock)
    link = CameraLink(protocol="camera", port="/dev/video0", **{"timeout_s": 10, **settings})
    with closing(LiveCamera(link, clock, lambda link: capture)) as camera:
        yield camera, capture, clock
        capture.unblock.set()


def test_a_slow_consumer_gets_no_frame_from_before_its_trigger_and_drops_are_counted():
    with live() as (camera, _, clock):
        for _ in range(2):
            time.sleep(0.2)
            asked_s = clock.now()
            frame = camera.capture()
            number = int.from_bytes(frame.image.tobytes(), "little")
            assert number * 0.01 >= asked_s
            assert frame.number == number


def test_it_conforms():
    with live(timeout_s=0.8) as (camera, capture, clock):

        @contextmanager
        def unplugged():
            capture.mode = "gone"
            yield
            capture.mode = "sound"

        check_camera(camera, clock, unplugged=unplugged)


@pytest.mark.parametrize(
    ("mode", "timeout_s", "error"),
    [("frozen", 10, BadReply), ("blocked", 0.1, NoReply), ("broken", 10, RunError)],
)
def test_a_failing_camera_raises(mode, timeout_s, error):
    with live(timeout_s=timeout_s) as (camera, capture, _):
        capture.mode = mode
        with pytest.raises(error):
            camera.capture()
            camera.capture()


def test_another_size_than_was_asked_for_is_refused():
    with live(width=1280) as (camera, _, _), pytest.raises(BadReply, match="sends 2 x 2"):
        camera.capture()


def test_the_format_is_set_first_and_a_refused_control_is_named():
    class Controls(list):
        def set(self, control, value):
            self.append(control)
            return control != cv2.CAP_PROP_GAIN

        def release(self):
            pass

    controls = Controls()
    with pytest.raises(BadReply, match="refuses gain"):
        configure(controls, CameraLink(protocol="camera", port="0", width=8, controls={"gain": 1}))
    assert controls == [cv2.CAP_PROP_FOURCC, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_GAIN]
    with pytest.raises(InputError, match="'gian'"):
        configure(controls, CameraLink(protocol="camera", port="0", controls={"gian": 1}))


def test_missing_gstreamer_is_named(monkeypatch):
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda backend: False)
    bench = one_device({"protocol": "camera", "port": "videotestsrc ! appsink"}, {})
    (finding,) = inspect_bench(bench, WallClock())
    assert not finding.ok
    assert "no GStreamer" in finding.text


@pytest.mark.parametrize("port", ["photos", "clip.avi"])
def test_files_beside_the_bench_file_play_in_order_and_end(tmp_path, port):
    (tmp_path / "photos").mkdir()
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (32, 32))
    for level, name in ((50, "a2.PNG"), (100, "A10.jpg"), (150, "b.png")):
        video.write(image := np.full((32, 32, 3), level, np.uint8))
        cv2.imwrite(str(tmp_path / "photos" / name), image)
    video.release()
    (tmp_path / "photos" / "._a2.png").write_text("macOS leaves these")
    text = f"links: {{v: {{protocol: camera, port: {port}}}}}\ndevices: {{it: {{link: v}}}}"
    (tmp_path / "bench.yaml").write_text(text)
    with open_drivers(Bench.load(tmp_path / "bench.yaml"), ["it"], WallClock()) as drivers:
        assert [drivers["it"].capture().image.mean() for _ in range(3)] == pytest.approx(
            [50, 100, 150], abs=4
        )
        with pytest.raises(NoReply, match="no more"):
            drivers["it"].capture()
