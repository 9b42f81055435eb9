import subprocess
import sys

import msgspec
import pytest
import zmq

from edge_app.client import Gap, Restart, Silence, Subscriber
from edge_app.errors import SignTrackError
from edge_app.messages import LimitMessage


def test_gaps_restarts_silence_and_a_newer_schema(tmp_path):
    endpoint = f"ipc://{tmp_path}/events"
    sent = [LimitMessage(run=run, seq=seq, state="unknown") for run, seq in (("a", 5), ("a", 6), ("a", 9), ("b", 0))]
    with zmq.Context.instance().socket(zmq.XPUB) as service, Subscriber(endpoint, ["limit"], 0.2) as subscriber:
        service.bind(endpoint)
        assert service.recv() == b"\x01limit"
        for message in sent:
            service.send_multipart([b"limit", msgspec.json.encode(message)])
        expected = [*sent[:2], Gap("limit", 2), sent[2], Restart("b"), sent[3], Silence(0.2)]
        assert [subscriber.receive() for _ in expected] == expected
        service.send_multipart([b"limit", b'{"schema": 2, "state": "unknown"}'])
        with pytest.raises(SignTrackError, match="schema 2"):
            subscriber.receive()


@pytest.mark.parametrize("module", ["edge_app.client", "edge_app.cli.app"])
def test_imports_no_vision_library(module):
    code = f"import sys, {module}; print(sorted({{'numpy', 'cv2', 'numba', 'onnxruntime', 'av'}} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
