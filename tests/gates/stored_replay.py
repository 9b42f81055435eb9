"""The stored account of the demo drive. To renew it: python -m tests.gates.stored_replay"""

import json
from pathlib import Path

from edge_app.assets import DEMO_DRIVE
from tests.support import json_lines, signtrack

STORED = Path(__file__).with_name("demo_drive.json")


def account():
    """Each sign and each read word that `replay` printed: what it last said, and where and when it was shown."""
    frames, tracks = json_lines(signtrack("replay", "--json", DEMO_DRIVE)), {}
    for frame in frames:
        said = [(("sign", s["track"]), [s["kind"], s["value"], s["unit"], s["conditions"]], s) for s in frame["signs"]]
        said += [(("word", w["track"]), w["text"], w) for w in frame["words"] if w["text"]]
        for key, says, item in said:
            entry = tracks.setdefault(key, {"first": frame["frame"]})
            entry |= {"says": says, "last": frame["frame"], "box": item["box"]}
    return {"frames": len(frames), "tracks": list(tracks.values())}


if __name__ == "__main__":
    STORED.write_text(json.dumps(account()).replace('{"first"', '\n{"first"') + "\n")
