import os
import socket
import tty

import pytest

from harvest_hil.stack.drivers.ports import SerialPort
from harvest_hil.stack.drivers.protocols import NoReply


def plug_in(path):
    master, slave = os.openpty()
    tty.setraw(slave)
    path.unlink(missing_ok=True)
    path.symlink_to(os.ttyname(slave))
    return master, slave


def test_a_second_opener_is_refused_until_the_first_lets_go(tmp_path):
    ends = plug_in(tmp_path / "tty")
    first = SerialPort(str(tmp_path / "tty"), 57600)
    with pytest.raises(NoReply, match="another program holds it"):
        SerialPort(str(tmp_path / "tty"), 57600)
    first.close()
    with pytest.raises(NoReply, match="closed"):
        first.write(b"x")
    SerialPort(str(tmp_path / "tty"), 57600).close()
    for end in ends:
        os.close(end)


def test_unplugging_mid_message_is_named_and_replugging_works(tmp_path):
    path = tmp_path / "tty"
    ends = plug_in(path)
    port = SerialPort(str(path), 57600)
    os.write(ends[0], b"ha")
    assert port.read(2, 20) == b"ha"
    for end in ends:
        os.close(end)
    path.unlink()
    with pytest.raises(NoReply, match="unplugged"):
        port.read(2, 1)
    with pytest.raises(NoReply, match="does not exist"):
        port.drain()
    ends = plug_in(path)
    port.write(b"again")
    assert os.read(ends[0], 9) == b"again"
    assert port.read(1, 0.01) == b""
    port.close()
    for end in ends:
        os.close(end)


def test_serial_over_tcp():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = SerialPort(f"socket://127.0.0.1:{server.getsockname()[1]}", 57600)
        with server.accept()[0] as far:
            far.sendall(b"abcd")
            assert (port.read(1, 20), port.drain()) == (b"a", b"bcd")
        with pytest.raises(NoReply):
            port.read(1, 20)
        port.close()
