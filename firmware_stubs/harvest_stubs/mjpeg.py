"""A network camera's MJPEG-over-HTTP stream, as bytes. The caller supplies the JPEGs and the socket."""

RESPONSE_HEAD = (
    b"HTTP/1.0 200 OK\r\n"
    b"Content-Type: multipart/x-mixed-replace; boundary=frame\r\n"
    b"Cache-Control: no-store\r\n\r\n"
)


def part(jpeg: bytes) -> bytes:
    """One frame. Without the length, FFmpeg holds each frame back until the next begins."""
    return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
