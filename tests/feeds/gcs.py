"""A server on loopback that lists and serves objects as Google Cloud Storage's JSON API does. It has no folders."""

import gzip
import json
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

PAGE = 3
MADE = "2025-03-03T00:00:00.000Z"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, (_, _, rest) = dict(parse_qsl(url.query)), url.path.partition("/b/ticks")
        name = unquote(rest.removeprefix("/o/"))
        if "/b/ticks" not in url.path or (rest.startswith("/o/") and name not in self.server.objects):
            self.answer(404, {"error": {"code": 404, "message": "No such object"}})
        elif not rest:
            self.answer(200, {"kind": "storage#bucket", "name": "ticks", "id": "ticks"})
        elif rest == "/o":
            self.answer(200, self.listing(query))
        elif query.get("alt") == "media":
            self.download(name)
        else:
            self.answer(200, self.metadata(name))

    def listing(self, query):
        """With a delimiter, what lies deeper is not among the items: only its prefix is named, beside them."""
        prefix, start = query.get("prefix", ""), int(query.get("pageToken", 0))
        names = sorted(name for name in self.server.objects if name.startswith(prefix))
        deeper = {name for name in names if "delimiter" in query and "/" in name.removeprefix(prefix)}
        prefixes = {prefix + name.removeprefix(prefix).partition("/")[0] + "/" for name in deeper}
        names = [name for name in names if name not in deeper or name in prefixes]
        page = {"items": list(map(self.metadata, names[start : start + PAGE])), "prefixes": sorted(prefixes)}
        return page | ({"nextPageToken": str(start + PAGE)} if start + PAGE < len(names) else {})

    def metadata(self, name):
        size = str(len(self.server.objects[name]))
        facts = {"bucket": "ticks", "name": name, "size": size, "generation": "1", "timeCreated": MADE, "updated": MADE}
        return facts | ({"contentEncoding": "gzip"} if name in self.server.encoded else {})

    def download(self, name):
        """An encoded object is unpacked, and any range is then ignored."""
        data, asked = self.server.objects[name], re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if name in self.server.encoded:
            self.answer(200, gzip.decompress(data), {"x-guploader-response-body-transformations": "gunzipped"})
        elif asked:
            part = data[int(asked[1]) : int(asked[2]) + 1 if asked[2] else None]
            self.answer(206, part, {"Content-Range": f"bytes {asked[1]}-{int(asked[1]) + len(part) - 1}/{len(data)}"})
        else:
            self.answer(200, data)

    def answer(self, code, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(code)
        for name, value in {"Content-Length": len(body), "x-goog-generation": 1, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving_gcs(monkeypatch):
    """The client is anonymous and knows only this address, so it looks for no credentials anywhere."""
    from pyarrow import fs

    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.objects, server.encoded = {}, set()
        address = f"127.0.0.1:{server.server_port}"
        client = partial(fs.GcsFileSystem, anonymous=True, endpoint_override=address, scheme="http")
        monkeypatch.setattr(fs, "GcsFileSystem", client)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
