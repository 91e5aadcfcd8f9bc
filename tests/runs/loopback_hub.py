"""As much of the Hugging Face Hub's protocol as an upload and a download need, on this machine."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote, urlsplit


class Hub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}  # by repository: the commit of each branch, tag and commit
        self.files = {}  # by commit: the content of each file
        self.gated, self.asked = set(), []

    def commit(self, repository, files, branch="main"):
        revisions = self.revisions.setdefault(repository, {})
        commit = hashlib.sha1(str(len(self.files)).encode()).hexdigest()
        self.files[commit] = self.files.get(revisions.get(branch), {}) | files
        revisions.update({branch: commit, commit: commit})
        return commit


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.asked.append((self.command, self.path))
        repository, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        if repository in hub.gated:
            return self.reply(403, {"X-Error-Code": "GatedRepo"})
        if repository not in hub.revisions:
            return self.reply(401, {"X-Error-Code": "RepoNotFound"})
        if not (commit := hub.revisions[repository].get(unquote(revision))):
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if (content := hub.files[commit].get(name)) is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        etag = f'"{hashlib.sha1(content).hexdigest()}"'
        return self.reply(200, {"X-Repo-Commit": commit, "ETag": etag}, content)

    do_HEAD = do_GET

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        sent = [json.loads(line) for line in body.splitlines()]
        match urlsplit(self.path).path.split("/")[2:]:
            case ["repos", "create"]:
                answer = {"url": f"{hub.url}/{sent[0]['organization']}/{sent[0]['name']}"}
            case ["validate-yaml"]:
                answer = {}
            case ["models", _, _, "preupload", _]:
                mode = {"uploadMode": "regular", "shouldIgnore": False}
                answer = {"files": [{"path": file["path"]} | mode for file in sent[0]["files"]]}
            case ["models", owner, name, "commit", branch]:
                files = [line["value"] for line in sent if line["key"] == "file"]
                contents = {file["path"]: base64.b64decode(file["content"]) for file in files}
                commit = hub.commit(f"{owner}/{name}", contents, branch)
                url = f"{hub.url}/{owner}/{name}/commit/{commit}"
                answer = {"commitOid": commit, "commitUrl": url}
            case ["models", owner, name, "tag", branch]:
                revisions, answer = hub.revisions[f"{owner}/{name}"], {}
                revisions[sent[0]["tag"]] = revisions[branch]
        self.reply(200, {}, json.dumps(answer).encode())

    def reply(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass
