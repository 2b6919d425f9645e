"""`book --serve` gives a browser the types that it insists on."""

import mimetypes
import threading
import urllib.request

from ensemble_lab._teaching.commands.book import _server


def test_the_systems_table_of_types_does_not_matter(tmp_path, monkeypatch):
    monkeypatch.setattr(mimetypes.MimeTypes, "guess_type", lambda *_: ("text/plain", None))
    wanted = {"js": "text/javascript", "mjs": "text/javascript", "wasm": "application/wasm"}
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with _server(tmp_path, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for suffix, kind in wanted.items():
            (tmp_path / f"a.{suffix}").touch()
            with fetch(f"http://127.0.0.1:{server.server_port}/a.{suffix}") as reply:
                assert reply.headers["Content-Type"] == kind
        server.shutdown()
