"""The HTTPS server: routes, authentication, injected faults and request counts."""

import collections
import http.server
import json
import os
import re
import secrets
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from .federation import as_fetched, as_listed, within_reach
from .keep import Keep
from .queries import page
from .schema import API, ATTRIBUTES, DEFAULTS, Refusal, discovery
from .store import Store
from .webdav import serve_log

_TABLE = f"({'|'.join(ATTRIBUTES)})"
# Whatever could send a client to another host, or to the user's own settings.
_OUTSIDE_SETTINGS = r"(?i)ARVADOS_.*|KEEP_.*|XDG_.*|.*_proxy|(CACHE|CONFIGURATION|STATE)_DIRECTORY"
_MAKE_CERTIFICATE = """openssl req -x509 -nodes -days 2 -newkey ec
    -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"""


def isolated_env(home):
    env = {k: v for k, v in os.environ.items() if not re.fullmatch(_OUTSIDE_SETTINGS, k)}
    return {**env, "HOME": str(home), "XDG_CONFIG_DIRS": str(home), "no_proxy": "127.0.0.1"}


class Cluster:
    """Serves `folder` while it is entered.

    latency     seconds added to every request
    fail_every  answer every Nth request with 503
    missing     collections, by UUID or portable data hash, that give 404
    hidden      container UUIDs that give 404 and are in no list; their logs stay
    max_page    the most items in one list response
    block_size  the largest Keep block
    verify_tls  set SSL_CERT_FILE in place of the SDK's insecure flag

    While it runs, `refusals` may map kinds of request to the status that they all get, and
    `impostors` to the body that they get with status 200. A body may be an iterator of bytes,
    which is sent as it comes and never ends.
    `other_token` is valid too, but as on a real cluster, not with blocks signed for `token`.
    """

    def __init__(
        self,
        folder,
        latency=0.0,
        fail_every=0,
        missing=(),
        hidden=(),
        max_page=1000,
        block_size=2**26,
        verify_tls=False,
    ):
        self.latency, self.fail_every = latency, fail_every
        self.max_page, self.verify_tls = max_page, verify_tls
        self.counts, self.statuses = collections.Counter(), collections.Counter()
        self.token, self.other_token = secrets.token_hex(25), secrets.token_hex(25)
        self.refusals, self.impostors = {}, {}
        self.blocks_read = set()
        self.keep = Keep(block_size)
        self.store = Store(Path(folder), self.keep, missing, hidden)
        self.tables, self.blocks = self.store.tables, self.keep.blocks
        self.config = {
            "ClusterID": "zzzzz",
            "StorageClasses": {"default": {"Default": True}},
            "API": {"MaxItemsPerResponse": max_page},
            **self.store.config,
        }
        self._lock = threading.Lock()

    def __enter__(self):
        self._home = tempfile.TemporaryDirectory(prefix="loopback-cluster-")
        home = self._home.name
        certificate, key = f"{home}/cert.pem", f"{home}/key.pem"
        command = [*_MAKE_CERTIFICATE.split(), "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.cluster, self.port = self, self._server.server_port
        self._server.socket = tls.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        env = isolated_env(home)
        env.update(
            ARVADOS_API_HOST=f"127.0.0.1:{self.port}",
            ARVADOS_API_TOKEN=self.token,
            ARVADOS_API_HOST_INSECURE="false" if self.verify_tls else "true",
        )
        return {**env, "SSL_CERT_FILE": certificate} if self.verify_tls else env

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        self._home.cleanup()

    def respond(self, method, url, headers, body):
        """Count a request, and return the status, headers and body of its answer."""
        url = urlsplit(url)
        is_long_get = headers["X-HTTP-Method-Override"] == "GET"
        method, form = ("GET", body.decode()) if is_long_get else (method, "")
        query = dict(parse_qsl(f"{url.query}&{form}"))
        kind, answer = self._route(method, unquote(url.path), query, headers, body)
        with self._lock:
            self.counts[kind] += 1
            number = self.counts.total()
        time.sleep(self.latency)
        try:
            self._admit(number, kind, headers)
            result = (200, {}, self.impostors[kind]) if kind in self.impostors else answer()
        except Refusal as refusal:
            result = _json({"errors": [str(refusal)]}, refusal.status)
        except (ValueError, TypeError) as error:
            result = _json({"errors": [repr(error)]}, 422)
        if isinstance(result, dict):
            result = _json(result)
            result = (*result[:2], result[2].replace(*map(str.encode, self._signatures(headers))))
        with self._lock:
            self.statuses[result[0]] += 1
        return result

    def _signatures(self, headers):
        """The signature in the stored manifests, and the one that this request's token has."""
        is_other = headers["Authorization"] == f"Bearer {self.other_token}"
        return self.keep.signature, self.keep.other_signature if is_other else self.keep.signature

    def _get_block(self, name, hints, headers):
        data = self.keep.get(name, hints, self._signatures(headers)[1])
        self.blocks_read.add(name)
        return 200, {"Content-Type": "application/octet-stream"}, data

    def _admit(self, number, kind, headers):
        if self.fail_every and number % self.fail_every == 0:
            raise Refusal(503, "Service unavailable (injected)")
        if kind in self.refusals:
            raise Refusal(self.refusals[kind], "Refused (injected)")
        public = kind in ("discovery", "config")
        valid = (f"Bearer {self.token}", f"Bearer {self.other_token}")
        if not public and headers["Authorization"] not in valid:
            raise Refusal(401, "Not logged in")

    def _route(self, method, path, query, headers, body):
        """Return the request's kind and a function that answers it."""
        store = self.store
        if path == "/discovery/v1/apis/arvados/v1/rest":
            return "discovery", lambda: discovery(f"https://127.0.0.1:{self.port}/")
        if path == API + "config":
            return "config", lambda: self.config
        if path == API + "keep_services/accessible":
            return "keep_services", self._keep_services
        if method == "PUT" and re.fullmatch("/[0-9a-f]{32}", path):
            return "keep_put", lambda: self._put_block(body)
        if match := re.fullmatch(r"/([0-9a-f]{32}\+\d+)(.*)", path):
            return "keep_block", lambda: self._get_block(*match.groups(), headers)
        if match := re.fullmatch(API + r"container_requests/([^/]+)/log(/.*|)", path):
            uuid, below = match[1], match[2].strip("/")
            return "webdav", lambda: serve_log(store, uuid, below, method, headers)
        if path == API + "users/current":
            return "users.current", lambda: {"uuid": DEFAULTS["owner_uuid"]}
        if match := re.fullmatch(f"{API}{_TABLE}/([^/]+)", path):
            table, uuid = match.groups()
            if method == "PUT":
                return f"{table}.update", lambda: store.update(table, uuid, json.loads(body))
            select = query.get("select", "null")
            return f"{table}.get", lambda: as_fetched(
                store.get(table, uuid, json.loads(select)), uuid
            )
        if match := re.fullmatch(API + _TABLE, path):
            table = match[1]
            if method == "POST":
                return f"{table}.create", lambda: store.create(table, json.loads(body))
            records = within_reach(list(self.tables[table].values()), query)
            return f"{table}.list", lambda: as_listed(page(table, records, query, self.max_page))
        return "unknown", lambda: _json({"errors": ["Path not found"]}, 404)

    def _keep_services(self):
        proxy = {
            "uuid": "zzzzz-bi6l4-000000000000000",
            "service_type": "proxy",
            "service_host": "127.0.0.1",
            "service_port": self.port,
            "service_ssl_flag": True,
            "read_only": False,
        }
        return {"items_available": 1, "items": [proxy]}

    def _put_block(self, data):
        headers = {"X-Keep-Replicas-Stored": 2, "X-Keep-Storage-Classes-Confirmed": "default=2"}
        return 200, headers, self.keep.put(data).encode()


def _json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):  # a client that hangs up is no news
            super().handle_error(request, address)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        cluster = self.server.cluster
        status, headers, body = cluster.respond(self.command, self.path, self.headers, sent)
        self.send_response_only(status)
        is_whole = isinstance(body, bytes)
        for header in {"Content-Length": len(body) if is_whole else 2**20, **headers}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.writelines([body] if is_whole else body)

    do_HEAD = do_POST = do_PUT = do_PROPFIND = do_GET
