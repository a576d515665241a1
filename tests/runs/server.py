"""A small W&B server on loopback. It keeps what the real client uploads, and serves it back."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = {}  # by id: the fields of upsertBucket, and files, history, summary, exitcode
        self.requests = []  # the name of each GraphQL operation, or else the path
        self.received = []  # the address, headers and body of each request
        self.page_size = 2
        # Given a request's name and variables: a status to fail with, a reply, or None.
        self.fault = lambda name, variables: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, address):
        """Clients hang up in some tests."""

    def answer(self, name, variables):
        return getattr(self, f"on_{name}", lambda _: {})(variables)

    def on_Viewer(self, _):
        return {"viewer": {"id": "1", "entity": "lab", "username": "ada", "teams": {"edges": []}}}

    on_GetViewer = on_Viewer

    def on_UpsertBucket(self, variables):
        name = variables.get("name") or variables["id"]
        run = self.runs.setdefault(name, {"entity": "lab", "files": {}, "history": []})
        run.update({key: value for key, value in variables.items() if value})
        project = {"id": "p", "name": run["project"], "entity": {"id": "e", "name": run["entity"]}}
        bucket = {"id": name, "name": name, "project": project, "historyLineCount": 0}
        return {"upsertBucket": {"bucket": bucket, "inserted": True}}

    def on_CreateRunFiles(self, variables):
        run = variables["run"]
        files = [{"name": name, "uploadUrl": self._url(run, name)} for name in variables["files"]]
        return {"createRunFiles": {"runID": run, "uploadHeaders": [], "files": files}}

    def on_Runs(self, variables):
        runs = [run for run in self.runs.values() if run["project"] == variables["project"]]
        if not runs:
            return {"project": None}
        if group := json.loads(variables["filters"]).get("group"):
            runs = [run for run in runs if run.get("groupName") in group["$in"]]
        start = int(variables.get("cursor") or 0)
        edges = [
            {"node": self._node(run), "cursor": str(position)}
            for position, run in enumerate(runs[start : start + self.page_size], start + 1)
        ]
        page = {"edges": edges, "pageInfo": {"hasNextPage": start + len(edges) < len(runs)}}
        return {"project": {"internalId": "p", "runCount": len(runs), "runs": page}}

    def on_RunFiles(self, variables):
        run = variables["name"]
        edges = [
            {"node": {"name": name, "url": self._url(run, name), "sizeBytes": len(content)}}
            for name, content in self.runs[run]["files"].items()
            if name in variables["fileNames"]
        ]
        files = {"edges": edges, "pageInfo": {"hasNextPage": False}}
        return {"project": {"run": {"fileCount": len(edges), "files": files}}}

    def stream(self, run, body):
        files = body.get("files") or {}
        for line in files.get("wandb-history.jsonl", {}).get("content", []):
            self.runs[run]["history"].append(json.loads(line))
        for line in files.get("wandb-summary.json", {}).get("content", []):
            self.runs[run]["summary"] = json.loads(line)
        if body.get("complete"):
            self.runs[run]["exitcode"] = body.get("exitcode", 0)

    def _url(self, run, name):
        return f"{self.url}/storage/{run}/{quote(name)}"

    def _node(self, run):
        return {
            "id": run["name"],
            "name": run["name"],
            "group": run.get("groupName"),
            "state": "failed" if run.get("exitcode") else "finished",
            "config": run.get("config", "{}"),
            "summaryMetrics": json.dumps(run.get("summary", {})),
            "projectId": 1,
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        self.server.received.append(f"{unquote(self.path)}\n{self.headers}".encode() + body)
        name, variables = self.path, {}
        if self.path == "/graphql":
            request = json.loads(body)
            name = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
            variables = request.get("variables") or {}
        self.server.requests.append(name)
        fault = self.server.fault(name, variables)
        if isinstance(fault, int):
            self.reply({"errors": [{"message": "planted fault"}]}, fault)
        elif self.path == "/graphql":
            self.reply({"data": fault or self.server.answer(name, variables)})
        elif self.path.endswith("/file_stream"):
            self.server.stream(self.path.split("/")[-2], json.loads(body))
            self.reply({})
        elif self.path.startswith("/storage/"):
            run, file = unquote(self.path).split("/", 3)[2:]
            files = self.server.runs[run]["files"]
            if self.command == "PUT":
                files[file] = body
            self.reply(files[file] if self.command == "GET" else b"")
        else:
            self.reply({}, 404)

    do_GET = do_POST = do_PUT = handle_any

    def reply(self, content, status=200):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
