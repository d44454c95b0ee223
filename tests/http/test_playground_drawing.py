"""Regions and centres are drawn and dragged by mouse, finger and keys, and can be undone."""

from itertools import product

import numpy as np
import pytest
from browser import DELETE, ESCAPE, REDO, RIGHT, SCREENS, SHIFT, UNDO, on_every_screen

ALT = "\ue00a"
FILL = {"op": "fill", "color": "ff0000"}
ZOOM = {"op": "blur", "type": "zoom", "amount": 0.3}
SIDES = "x", "y", "width", "height"


@pytest.fixture
def image():
    """Black, with a white dot at (120, 80)."""
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[76:84, 116:124] = 255
    return pixels


def shares(*pixels):
    return [(x / 300, y / 200) for x, y in pixels]


def drag(page, *pixels):
    page.drag(*shares(*pixels))


def start_drawing(page, *regions, tool="rect"):
    page.set_steps(FILL | ({"regions": regions} if regions else {}))
    page.click("steps[0].regions:draw")
    if tool != "rect":
        page.click(f"tool:{tool}")


def regions(page):
    spec = page.spec()
    return spec.get("steps", [spec])[0].get("regions", [])


def edges(page):
    boxes = ([region[side] for side in SIDES] for region in regions(page))
    return [[x, y, x + width, y + height] for x, y, width, height in boxes]


def near(expected):
    """The pointer is on whole pixels of the screen, which are nearly a picture's on a phone."""
    return pytest.approx(np.array(expected), abs=1)


def selected(page):
    return page.ids(".region.selected")


def interrupt(page, points, how):
    """A drag that is still held when `how` befalls it, and then moves on and is let go."""
    stroke = page.stroke(*points, points[0][::-1])
    *held, onward, lift = stroke["actions"]
    if how == "pinch":
        other = page.stroke((0.9, 0.9), (0.9, 0.89), pointer="touch", name="other")
        other["actions"][:0] = [{"type": "pause"}] * len(held)
        stroke["actions"][len(held) : len(held)] = [{"type": "pause"}] * 2
        page.perform(stroke, other)
        page.click("zoom-fit")
    elif how == "escape":
        keys = [{"type": kind, "value": ESCAPE} for kind in ("keyDown", "keyUp")]
        stroke["actions"] = [*held, *[{"type": "pause"}] * 2, onward, lift]
        waits = [{"type": "pause"}] * len(held)
        page.perform(stroke, {"type": "key", "id": "keys", "actions": waits + keys})
    else:
        first, *rest = page.points(*points)
        steps = [("Start", [first]), *(("Move", [at]) for at in rest), ("Cancel", [])]
        for kind, at in steps:
            touch = {"type": f"touch{kind}", "touchPoints": at}
            page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", touch)


@on_every_screen
def test_a_box_on_or_beside_the_last_one_is_a_new_box(page):
    lines = [
        [30, 40, 200, 60],
        [30, 60, 250, 80],  # From the last one's corner,
        [100, 80, 220, 100],  # its edge,
        [150, 90, 280, 130],  # and its inside.
    ]
    start_drawing(page)
    with page.replies_held():
        for line in lines:
            drag(page, line[:2], line[2:])
        drag(page, (280, 130), (200, 170))  # From the very point where the last drag ended.
    assert np.array(edges(page)) == near([*lines, [200, 130, 280, 170]])
    expected = np.zeros((200, 300), bool)
    for left, top, right, bottom in edges(page):
        expected[top:bottom, left:right] = True
    assert np.array_equal((page.picture() == (255, 0, 0)).all(axis=2), expected)


@pytest.mark.parametrize(
    ("screen", "shape"),
    [({}, "rect"), (SCREENS["upright"], "ellipse"), (SCREENS["sideways"], "rect")],
    ids=list(SCREENS),
)
def test_every_corner_and_edge_reshapes_the_selected_region(page, shape):
    box = [90, 50, 210, 150]
    start_drawing(page, {"box": box, "shape": shape})
    miss = 9 if page.pointer == "touch" else 2  # A finger need not land on the handle.
    with page.replies_held():
        drag(page, (150, 100))
        assert len(page.find_all("#handles .corner")) == 8
        for across, down in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
            x, y = 150 + across * (60 + miss), 100 + down * (50 + miss)
            drag(page, (x, y), (x + 20, y + 15))
            moves = [20 * (across < 0), 15 * (down < 0), 20 * (across > 0), 15 * (down > 0)]
            assert np.array(edges(page)) == near([np.add(box, moves)]), (across, down)
            page.press(UNDO)
        drag(page, (210, 100), (40, 100))  # Past the opposite edge.
    assert np.array(edges(page)) == near([[40, 50, 90, 150]])
    assert regions(page)[0].get("shape", "rect") == shape


@on_every_screen
def test_a_region_is_selected_moved_and_removed(page):
    large, thin = [40, 40, 260, 120], [100, 76, 200, 82]
    start_drawing(page, {"box": thin}, {"box": large})
    with page.replies_held():
        for expected in ["region:0"], ["region:1"], [], ["region:0"]:
            drag(page, (150, 79))
            assert selected(page) == expected
        drag(page, (150, 79), (170, 159))  # However thin it is, its middle moves it.
        assert np.array(edges(page)) == near([[120, 156, 220, 162], large])
        drag(page, (20, 20), (60, 60))
        assert (len(regions(page)), selected(page)) == (3, [])
        drag(page, (240, 100))
        page.click("remove-region")
        assert selected(page) == []
        drag(page, (30, 30))
        page.press(DELETE)
    assert np.array(edges(page)) == near([[120, 156, 220, 162]])


def test_the_keys_move_and_reshape_from_either_corner(page):
    start_drawing(page, {"box": [90, 50, 210, 150]})
    page.run("document.getElementById('region:0').focus()")
    for keys, box in [
        ([RIGHT], [93, 50, 213, 150]),
        ([SHIFT, RIGHT], [93, 50, 216, 150]),
        ([SHIFT, ALT, RIGHT], [96, 50, 216, 150]),
    ]:
        page.press(*keys)
        assert edges(page) == [box]


def test_a_freehand_outline_is_stretched_as_a_whole(page):
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = np.round(50 * np.stack([np.cos(turns), np.sin(turns)], axis=1))
    start_drawing(page, {"points": (circle + 100).tolist()})
    drag(page, (100, 100))
    drag(page, (150, 100), (250, 100))
    assert np.array(regions(page)[0]["points"]) == near(circle * (2, 1) + (150, 100))


@on_every_screen
def test_undo_takes_back_one_corner_of_an_open_polygon(page):
    box = {"x": 30, "y": 30, "width": 60, "height": 60}
    start_drawing(page, box, tool="polygon")
    with page.replies_held():
        for corner in (80, 80), (250, 40), (250, 170), (200, 190), (20, 190):  # From in the box.
            drag(page, corner)
        page.click("undo")
        page.press(UNDO)
        page.press(UNDO)
        page.press(REDO)
        drag(page, (120, 170))
        assert not page["redo"].is_enabled()
        drag(page, (80, 80))
        drag(page, (200, 120))  # Selects it.
        drag(page, (250, 40), (280, 20))
    first, polygon = regions(page)
    assert first == box
    assert np.array(polygon["points"]) == near([[80, 80], [280, 20], [250, 170], [120, 170]])


@pytest.mark.parametrize(
    ("screen", "how"),
    [({}, "escape"), (SCREENS["upright"], "pinch"), (SCREENS["sideways"], "cancel")],
    ids=["escape", "pinch", "cancel"],
)
def test_a_drag_that_is_given_up_leaves_nothing_in_the_history(page, how):
    start_drawing(page)
    with page.replies_held():
        drag(page, (90, 50), (210, 150))
        drag(page, (10, 10), (40, 40))
        both = regions(page)
        page.click("undo")
        interrupt(page, shares((20, 170), (60, 190)), how)
        drag(page, (150, 100))
        interrupt(page, shares((150, 100), (180, 120)), how)
        interrupt(page, shares((210, 150), (250, 180)), how)
        assert (regions(page), selected(page)) == (both[:1], ["region:0"])
        page.click("redo")
        assert regions(page) == both
        page.click("undo")
        page.click("undo")
        assert regions(page) == []


@on_every_screen
def test_a_ramp_is_dragged_in_its_own_steps_input(page):
    page.set_steps({"op": "resize", "width": 150}, {"op": "blur", "sigma": 4})
    page.click("steps[1].regions:draw")
    page.click("tool:ramp")
    with page.replies_held():
        page.drag((0.2, 0.5), (0.6, 0.5))
        page.drag((0.4, 0.5))
        page.drag((0.6, 0.5), (0.8, 0.7))
        page.drag((0.2, 0.5), (0.2, 0.3))
        page.drag((0.5, 0.5), (0.4, 0.4))
    (ramp,) = page.spec()["steps"][1]["regions"]
    assert np.array([ramp["from"], ramp["to"]]) == near([[15, 20], [105, 60]])


def test_a_redaction_is_offered_no_ramp(page):
    start_drawing(page, tool="ramp")
    page.choose("steps[0]:filter", "redact")
    assert page.ids(".tools button") == ["tool:rect", "tool:ellipse", "tool:polygon"]
    drag(page, (90, 50), (210, 150))
    assert (edges(page), page.alert()) == ([[90, 50, 210, 150]], None)


@on_every_screen
def test_a_centre_is_dragged_onto_its_subject_and_stays_there(page, server, image):
    def dot_after(steps):
        """In fractions of the picture that the server makes."""
        made = server.pixels("/process", image, steps=steps)[..., 0]
        return (np.argwhere(made > 127).mean(axis=0) + 0.5)[::-1] / made.shape[::-1]

    def assert_on_the_dot():
        steps = page.spec()["steps"]
        assert steps[2]["center"] == pytest.approx(dot_after(steps[:2]), abs=0.01)

    crop = {"op": "crop", "x": 60, "y": 20, "width": 160, "height": 160}
    earlier = [crop, {"op": "rotate", "angle": 90}]
    later = [{"op": "flip", "direction": "horizontal"}, {"op": "resize", "width": 100}]
    page.set_steps(*earlier, ZOOM, *later)
    with page.replies_held():
        page.drag((0.5, 0.5), (0.7, 0.7), dot_after(earlier + later))
    assert_on_the_dot()
    assert page.value("divider") == "50"
    page.type("steps[0].x", 100)
    page.type("steps[1].angle", 30)
    assert_on_the_dot()


def test_a_centre_takes_keys_and_one_undo_for_a_drag(page):
    page.set_steps({"op": "blur", "type": "spin", "angle": 10})
    page.drag((0.5, 0.5), (0.4, 0.4), (0.2, 0.3))
    interrupt(page, [(0.2, 0.3), (0.8, 0.8)], "escape")
    page.drag((0.2, 0.3))
    page.press(RIGHT)
    assert page.spec()["center"] == pytest.approx([0.21, 0.3], abs=0.003)
    page.press(UNDO)
    page.press(UNDO)
    assert page.spec() == {"type": "spin", "angle": 10}
