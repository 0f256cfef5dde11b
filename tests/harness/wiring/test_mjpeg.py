"""The camera driver on the MJPEG stub, through OpenCV's FFmpeg."""

import socket
import threading
import time
from contextlib import suppress

import cv2
import numpy as np
import pytest

from harvest_hil.stack.clock import WallClock
from harvest_hil.stack.drivers.bench import open_drivers
from harvest_hil.stack.drivers.protocols import NoReply
from harvest_stubs import mjpeg
from scripted_port import one_device


def test_a_frame_shows_the_scene_at_its_trigger_and_an_ended_stream_raises():
    scene, stop = [0], threading.Event()

    def serve(server):
        with server, server.accept()[0] as connection, suppress(OSError):
            connection.recv(4096)
            connection.sendall(mjpeg.RESPONSE_HEAD)
            while not stop.wait(0.02):
                image = np.full((64, 64, 3), scene[0], np.uint8)
                connection.sendall(mjpeg.part(cv2.imencode(".jpg", image)[1].tobytes()))

    server = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{server.getsockname()[1]}/"
    threading.Thread(target=serve, args=(server,), daemon=True).start()
    bench = one_device({"protocol": "camera", "port": url, "latency_s": 0.3, "timeout_s": 1.5}, {})
    with open_drivers(bench, ["it"], WallClock()) as drivers:
        for level in (80, 160):
            time.sleep(0.5)  # Time for old frames to queue up, were nothing taking them.
            scene[0] = level
            assert drivers["it"].capture().image.mean() == pytest.approx(level, abs=3)
        stop.set()
        with pytest.raises(NoReply):
            drivers["it"].capture()
