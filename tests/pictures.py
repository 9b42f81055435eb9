"""Test pictures, in Pillow's built-in font, which no model was trained on."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont


def lettering(text, size=(320, 96), height=40, ink="black", paper="white"):
    image = Image.new("RGB", size, paper)
    font = ImageFont.load_default(height * 1.4)
    ImageDraw.Draw(image).text(
        (size[0] / 2, size[1] / 2), text, ink, font, "mm", stroke_width=height / 40, stroke_fill=ink
    )
    return image


def disc(value):
    image = Image.new("RGBA", (240, 240))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, 239, 239), "white", (205, 25, 35), 27)
    draw.text((120, 120), str(value), "black", ImageFont.load_default(125 if value < 100 else 96), "mm", stroke_width=3)
    return image


def panel(*rows, paper="white"):
    """A row of digits is set large."""
    heights = [135 if row.isdigit() else 64 for row in rows]
    image = Image.new("RGBA", (240, sum(heights) + 36), paper)
    draw, y = ImageDraw.Draw(image), 18
    draw.rounded_rectangle((4, 4, 235, image.height - 5), 12, None, "black", 5)
    for row, height in zip(rows, heights, strict=True):
        size = 145 if row.isdigit() and len(row) < 3 else min(0.85 * height, 310 / len(row))
        draw.text((120, y + height / 2), row, "black", ImageFont.load_default(size), "mm", stroke_width=size / 40)
        y += height
    return image


def scenery(size=(640, 360), seed=0):
    coarse = np.random.default_rng(seed).integers((60, 90, 60), (130, 170, 150), (18, 32, 3), np.uint8)
    return Image.fromarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def town(size=(640, 360)):
    """Sharp walls and roofs under a sky, for what needs a scene with edges."""
    rng, image = np.random.default_rng(1), scenery(size)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, size[0], size[1] * 0.3), (150, 180, 220))
    for x in range(0, size[0], 16):
        top = rng.uniform(0.2, 0.45) * size[1]
        draw.polygon(
            [
                (x, top),
                (x + rng.uniform(10, 30), top + rng.uniform(-15, 15)),
                (x + 16, size[1] * 0.6),
                (x - 6, size[1] * 0.55),
            ],
            tuple(rng.integers((40, 60, 40), (110, 130, 110))),
        )
    return image


def plate(text, paper="white", height=96):
    image = Image.new("RGBA", (240, height), paper)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((3, 3, 236, height - 4), 10, None, "black", 5)
    font = ImageFont.load_default(min(60, 390 / max(len(text), 1)))
    draw.text((120, height / 2), text, "black", font, "mm", stroke_width=1)
    return image


def post(*signs):
    image, y = Image.new("RGBA", (240, sum(sign.height + 8 for sign in signs))), 0
    for sign in signs:
        image.alpha_composite(sign, (0, y))
        y += sign.height + 8
    return image


def board(face, *rows):
    """Words to the left of a disc."""
    image = Image.new("RGBA", (500, 280), "white")
    image.alpha_composite(face, (245, 20))
    for index, row in enumerate(rows):
        ImageDraw.Draw(image).text(
            (125, 105 + 70 * index), row, "black", ImageFont.load_default(56), "mm", stroke_width=1
        )
    return image


def roadside(sign, width=90, centre=(420, 150), size=(640, 360), behind=None):
    image = behind or scenery(size)
    size = round(width), round(width * sign.height / sign.width)
    sign = sign.resize(size, Image.Resampling.LANCZOS).convert("RGBA")
    image.paste(sign, (round(centre[0] - sign.width / 2), round(centre[1] - sign.height / 2)), sign)
    return image


def approach(sign, frames=40, width=1.0, behind=None):
    """A sign that grows from 22 px wide, times `width`, until it leaves the picture."""
    zooms = 1 / np.linspace(1, 0.2, frames)
    places = [(22 * width * zoom, (320 + 70 * zoom, 180 - 12 * zoom)) for zoom in zooms]
    return [bgr(roadside(sign, *place, behind=behind and behind.copy())) for place in places]


def bgr(image):
    return np.ascontiguousarray(np.asarray(image.convert("RGB"))[..., ::-1])


def write_video(path, frames, times_ms=None, codec="libx264", pixel_format="yuv420p", rotation=0):
    with av.open(str(path), "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as container:
        stream = container.add_stream(codec, 30, {"preset": "ultrafast", "crf": "18"} if codec == "libx264" else {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixel_format
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts = times_ms[index] if times_ms else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
