"""HTTP servers on loopback, for the real clients of ClickHouse and BigQuery."""

import json
import re
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(answer):
    """Gives the port. `answer` turns a path, parameters and a body into a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, reply = answer(address.path, dict(parse_qsl(address.query)), body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            if status == 500:
                self.send_header("X-ClickHouse-Exception-Code", "1")
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class ClickHouseFront:
    """Passes each request to chdb, on a connection of its own as a server would."""

    def __init__(self, path):
        self.path, self.settings, self.refuses_kill = path, {}, False

    def __call__(self, _, parameters, body):
        import chdb

        sql = parameters.get("query", "") + body
        if self.refuses_kill and sql.startswith("KILL"):
            return 500, b"Code: 497. DB::Exception: Not enough privileges"
        self.settings = parameters
        try:
            with closing(chdb.connect(self.path)) as connection:
                sql, *form = re.split(r"\s+FORMAT (\w+)\s*$", sql)
                return 200, connection.query(sql, form[0] if form else "TabSeparated").bytes()
        except Exception as error:
            return 500, str(error).encode()


class BigQueryMock:
    """As much of the REST API as a query needs. `run` takes SQL, and gives rows with a schema."""

    def __init__(self, run):
        self.run, self.jobs, self.results, self.cancelled = run, {}, {}, set()
        # While this is set, a job that reads rows runs until it is cancelled.
        self.hangs = False

    def __call__(self, path, _, body):
        name = re.search(r"/(?:jobs|queries)/([^/]+)", path)
        if not name:
            job = json.loads(body)
            self.jobs[job_id := job["jobReference"]["jobId"]] = job
            return 200, json.dumps(self._job(job_id)).encode()
        if path.endswith("/cancel"):
            self.cancelled.add(name[1])
            return 200, json.dumps({"job": self._job(name[1])}).encode()
        job = self._job(name[1])
        if "/jobs/" in path:
            return 200, json.dumps(job).encode()
        if error := job["status"].get("errorResult"):
            return 400, json.dumps({"error": {**error, "errors": [error]}}).encode()
        return 200, json.dumps({"jobReference": job["jobReference"]} | self._rows(name[1])).encode()

    @property
    def billed(self):
        """The queries that read rows."""
        texts = [job["configuration"]["query"]["query"] for job in self.jobs.values()]
        return [text for text in texts if not text.endswith("LIMIT 0")]

    def _job(self, job_id):
        job = self.jobs[job_id]
        query, status = job["configuration"]["query"], {"state": "DONE"}
        reads = not query["query"].endswith("LIMIT 0")
        if job_id in self.cancelled:
            status["errorResult"] = {"reason": "stopped", "message": "Job execution was cancelled"}
        elif reads and int(query.get("maximumBytesBilled", 1000)) < 1000:
            message = "Query exceeded limit for bytes billed"
            status["errorResult"] = {"reason": "bytesBilledLimitExceeded", "message": message}
        elif reads and self.hangs:
            status["state"] = "RUNNING"
        elif job_id not in self.results:
            self.results[job_id] = self.run(query["query"])
        return job | {"status": status}

    def _rows(self, job_id):
        if (rows := self.results.get(job_id)) is None:
            return {"jobComplete": False}
        cells = [[None if value is None else str(value) for value in row] for row in rows]
        return {
            "jobComplete": True,
            "totalRows": str(len(rows)),
            "schema": {"fields": [field.to_api_repr() for field in rows.schema]},
            "rows": [{"f": [{"v": cell} for cell in row]} for row in cells],
        }
