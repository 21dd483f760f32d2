import os
import socket
import subprocess
import sys
import threading

import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.chat import KEY_VARIABLE
from claimscope.discovery.writer import statement_in
from tests.chat_server import SMALL_MODEL, completion, serving
from tests.planted import SUBJECTS, WordEncoder, planted_posts


@pytest.fixture
def server():
    def reply(body):
        subject = next(name for name in SUBJECTS if name in body["messages"][-1]["content"])
        return server.faults.get(subject, completion(f'Claim: "Act on {subject}."'))

    with serving(reply) as server:
        server.faults = {}
        yield server


def discover(path, url=None, writer="small"):
    options = {"method": "kmeans", "claims": 4, "encoder": WordEncoder()}
    return claimscope.discover(planted_posts(), path, writer=writer, writer_url=url, **options)


def test_answers_are_used_recorded_and_cached(server, tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "invented-key")
    study = discover(tmp_path, server.url)
    assert set(study.claims["statement"]) == {f"Act on {subject}." for subject in SUBJECTS}
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/chat/completions", "Bearer invented-key", "small")
    }
    assert pl.read_csv(study.file("written_statements.csv"))["outcome"].to_list() == ["used"] * 4
    assert discover(tmp_path, server.url).claims.equals(study.claims)
    assert len(server.requests) == 4
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"invented-key" not in stored and b"127.0.0.1" not in stored


@pytest.mark.parametrize(
    "fault", [(500, "{}"), (307, ""), (200, "<html>"), (200, '{"choices": []}')]
)
def test_a_failed_request_loses_nothing(server, tmp_path, fault):
    server.faults["bees"] = fault
    before = discover(tmp_path, server.url).claims
    assert before["statement"].str.starts_with("Act on").sum() == 3
    assert before["statement"].str.starts_with("pesticides kill bees").sum() == 1
    server.faults.clear()
    after = discover(tmp_path, server.url).claims
    assert len(server.requests) == 5 + 3 * (fault[0] == 500)  # That one is tried again.
    assert after["statement"].str.starts_with("Act on").all()
    assert after.drop("statement").equals(before.drop("statement"))


def test_a_server_that_keeps_failing_is_left_alone(server, tmp_path, caplog):
    server.faults = dict.fromkeys(SUBJECTS, (401, ""))
    assert discover(tmp_path, server.url).manifest["discover"]["writer"]["failed"] == 4
    assert len(server.requests) == 3
    assert "status 401" in caplog.text


def test_the_researchers_words_outrank_the_models(server, tmp_path):
    with claimscope.edit_codebook(discover(tmp_path, writer=None)) as codebook:
        codebook.reword(1, "Mine.")
    statements = discover(tmp_path, server.url).claims["statement"]
    assert statements[0] == "Mine." and statements[1:].str.starts_with("Act on").all()


def test_a_statement_that_the_posts_deny_is_refused(tmp_path):
    posts = ["Diesel fumes damage children's lungs.", "Diesel exhaust harms the lungs of children."]
    study = claimscope.discover(posts, tmp_path, writer=lambda _: "Diesel fumes are harmless.")
    assert study.claims["statement"].item() in posts


def test_an_address_without_a_scheme_is_refused(tmp_path):
    with pytest.raises(ClaimscopeError, match="`writer_url` must look like"):
        discover(tmp_path, "not an address")


@pytest.mark.parametrize(
    ("answer", "statement"),
    [
        ("<think>Hm.</think>\nHere is the claim:\n**End coal.**\nI hope that helps.", "End coal."),
        ("word " * 40, None),
        ("See https://example.org", None),
        ("", None),
    ],
)
def test_only_one_short_sentence_is_taken(answer, statement):
    assert statement_in(answer) == statement


def assert_model_wrote(study):
    record = pl.read_csv(study.file("written_statements.csv"))
    assert record["answer"].null_count() == 0
    assert (
        0
        < (record["outcome"] == "used").sum()
        == (study.claims["statement"] != record["quoted"]).sum()
    )


@pytest.mark.torch
def test_a_local_model(tmp_path):
    assert_model_wrote(discover(tmp_path, writer=SMALL_MODEL))


@pytest.mark.torch
@pytest.mark.external
def test_a_real_server(tmp_path):
    """Needs the packages of ``transformers[serving]``."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    serve = ["serve", SMALL_MODEL, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    with subprocess.Popen(
        [sys.executable, "-c", "from transformers.cli.transformers import main; main()", *serve],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
    ) as process:
        try:
            assert any("Uvicorn running" in line for line in process.stderr)
            threading.Thread(target=process.stderr.read, daemon=True).start()
            assert_model_wrote(discover(tmp_path, f"http://127.0.0.1:{port}/v1", SMALL_MODEL))
        finally:
            process.kill()


def test_a_later_writer_leaves_claims_that_are_drawn_or_edited_as_they_are(tmp_path, server):
    study = discover(tmp_path / "study", writer=None)
    before = study.claims["statement"]
    with claimscope.edit_codebook(study) as codebook:
        codebook.label(2, "Mine")
    claimscope.sample(study, 5, tmp_path / "sheet.csv", claims=[1])
    again = discover(study.path, server.url)
    assert (again.claims["statement"] == before).to_list() == [True, True, False, False]
    assert "already held 4 claims" in again.manifest["discover"]["methods"]
