"""Serves a test pattern at rtsp://driver:PASSWORD@127.0.0.1:PORT/road. Runs under the system's Python."""

import sys

import gi

gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, password, width = sys.argv[1:]
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f"( videotestsrc is-live=true pattern=ball ! video/x-raw,format=I420,width={width},height=240,framerate=30/1"
    " ! jpegenc ! rtpjpegpay name=pay0 )"
)
permissions = GstRtspServer.RTSPPermissions()
for right in ("access", "construct"):
    permissions.add_permission_for_role("driver", f"media.factory.{right}", True)
factory.set_permissions(permissions)
token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
token.set_string("media.factory.role", "driver")
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("driver", password), token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/road", factory)
server.attach(None)
GLib.MainLoop().run()
