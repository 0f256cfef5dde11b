from harvest_hil.harness.wiring.stream import CORRUPT, Feed
from harvest_hil.stack.drivers.protocols import BadReply, NoReply
from scripted_port import StepClock


def feed(scene_at, render_s):
    clock, rendered = StepClock(), []

    def render(exposure):
        clock.t_s += render_s
        rendered.append(exposure)
        return exposure

    stream = Feed(lambda: (scene_at(clock.t_s), clock.t_s), lambda e: e[0], render, clock, latency_s=0.1)
    sent = []
    while clock.t_s < 3:
        if frame := stream.next():
            sent.append((clock.t_s, frame))
        clock.t_s += 0.07
    return sent, rendered


def test_a_still_scene_keeps_the_rate_up_with_few_renderings_and_is_not_frozen():
    sent, rendered = feed(lambda t_s: "still", 0.02)
    assert len(sent) > 35 and 4 < len(rendered) < 8


def test_however_slow_the_rendering_no_frame_shows_a_scene_older_than_the_latency():
    for render_s in (0.02, 0.3):
        sent, _ = feed(lambda t_s: min(t_s, 2.0), render_s)
        assert all(scene >= min(t_s - 0.1, 2.0) for t_s, (scene, _) in sent)
        assert sent[-1][1][0] == 2.0


def test_a_camera_that_is_off_sends_nothing_and_a_garbled_one_no_jpeg():
    for error, expected in ((NoReply, None), (BadReply, CORRUPT)):

        def expose(error=error):
            raise error

        assert Feed(expose, str, str, StepClock(), 0.1).next() == expected
