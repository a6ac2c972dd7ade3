import functools
import select
import shutil
import socket
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import longlook
from longlook.web import Access
from tests.web.support import QUESTION, asked, looker, serving

RED = "films/1-red.mp4"
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/api/library", {"Host": "localhost:9"}, 200),
        ("/api/library", {"Host": "[::1]:9"}, 200),
        ("/api/library", {"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ("/api/library", {"Host": "other.example"}, 403),
        ("/", {"Host": "localhost.other.example"}, 403),
        ("/", {"Host": "192.0.2.1"}, 403),
        ("/api/library", {"Host": "localhost:9", "Origin": "http://localhost:8"}, 403),
        ("/api/library", {"Origin": "null"}, 403),
        ("/api/library", {"Sec-Fetch-Site": "same-site"}, 403),
        ("/api/library", LINK, 403),
        (f"/?video={RED}", LINK, 200),
        ("/?video=https://other.example/a.mp4", LINK, 403),
        ("/", LINK | {"Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(films, path, headers, status):
    with serving(films) as client:
        assert client.get(path, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("host", "names", "needed"),
    [
        ("127.0.0.1", [], False),
        ("::1", [], False),
        ("localhost", [], False),
        ("0.0.0.0", [], True),
        ("::", [], True),
        ("", [], True),
        ("box.example", [], True),
        ("127.0.0.1", ["proxy.example"], True),
    ],
)
def test_whatever_other_machines_can_reach_has_a_token(host, names, needed):
    assert bool(Access.for_host(host, "", names).token) == needed


def test_the_token_is_needed_everywhere_and_then_kept_in_a_cookie(films):
    with serving(films, access=Access("secret", ["Box.example"])) as client:
        for path in ("/", "/static/app.js", "/openapi.json", f"/api/media?video={RED}", "/?token=wröng"):
            assert client.get(path).status_code == 401
        bearer = {"Authorization": "Bearer secret"}
        hosts = ["box.example:80", "192.0.2.1", "other.example"]
        assert [client.get("/", headers=bearer | {"Host": h}).status_code for h in hosts] == [200, 200, 403]
        assert not client.cookies
        cookie = client.get("/?token=secret").headers["Set-Cookie"].lower()
        assert "httponly" in cookie and "samesite=strict" in cookie
        assert client.get("/api/library").status_code == 200


def test_nothing_outside_the_folder_is_read(films, tmp_path):
    outside = films / "1-red.mp4"
    (tmp_path / "link.mp4").symlink_to(outside)
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile '{outside}'\n")
    names = [str(outside), f"../{outside.relative_to(tmp_path.parent)}", "link.mp4", "list.mp4"]
    with serving(tmp_path) as client:
        for name in names:
            query = {"video": name, "time": 1, "start": 1, "end": 2}
            for path in ("video", "media", "frame", "poster", "sheet", "atlas", "clip", "runs"):
                assert client.get(f"/api/{path}", params=query).status_code == 400
            assert asked(client, name)[-1]["kind"] == "error"
            assert '"kind":"error"' in client.post("/api/find", json={"video": name, "query": "red"}).text
        assert client.get("/static/%2e%2e/guard.py").status_code == 404


def test_no_url_is_fetched_without_the_flag(films):
    with socket.create_server(("127.0.0.1", 0)) as site, serving(films) as client:
        refused = client.get(
            "/api/video", params={"video": f"http://127.0.0.1:{site.getsockname()[1]}/a.mp4"}
        )
        assert "--urls" in refused.json()["detail"]
        assert not select.select([site], [], [], 0)[0]


def test_a_url_opens_with_the_flag(films, tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=films)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, serving(tmp_path, urls=True) as client:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        last = asked(client, f"http://127.0.0.1:{site.server_port}/2-green.mp4")[-1]
        site.shutdown()
    assert last["result"]["text"] == "green"


def test_a_run_about_another_video_is_not_served(films, squares):
    run = longlook.ask(squares, QUESTION, strategy="uniform", model=looker(), max_frames=2).folder.name
    with serving(films) as client:
        assert client.get("/api/runs", params={"video": RED}).json() == []
        for path in (run, f"{run}/report", f"{run}/evidence/1", "last/report"):
            assert client.get(f"/api/runs/{path}", params={"video": RED}).status_code == 400


def test_a_video_is_never_served_as_a_page(films, tmp_path):
    shutil.copy(films / "1-red.mp4", tmp_path / "film.html")
    with serving(tmp_path) as client:
        headers = client.get("/api/media", params={"video": "film.html"}).headers
    assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (
        "application/octet-stream",
        "nosniff",
    )
