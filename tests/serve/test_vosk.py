import json
import socket
import threading
import time

import pytest
import soxr
from websockets import ConnectionClosed, ConnectionClosedOK, InvalidStatus

from streamasr.events import Alternative, Final, Word
from streamasr.serve import MAX_MESSAGE_BYTES, vosk_results
from streamasr.serve.hints import MAX_PHRASE_CHARACTERS
from streamasr.serve.stream import Utterance
from tests.cli.speech import MUSEUM, WEATHER, assert_says, spoken
from tests.serve.servers import EOF, PATIENCE_SECONDS, RESET, Server, ask, configure, pieces, speech, texts
from tests.synthesis import silence, to_pcm
from tests.transcripts import of_type, recognize


def test_a_client_without_a_config_sends_8_khz_and_gets_partials_then_timed_words(server):
    with server.vosk() as client:
        *replies, last = ask(client, *pieces(soxr.resample(speech(WEATHER), 16_000, 8_000), 3_201), EOF)
        with pytest.raises(ConnectionClosedOK):
            client.recv(PATIENCE_SECONDS)
    (result,) = [reply for reply in replies if "partial" not in reply]
    assert_says(result["text"], WEATHER)
    assert result["text"] == " ".join(entry["word"] for entry in result["result"])
    assert all(0.2 < entry["start"] < entry["end"] < 3.5 and entry["conf"] <= 1 for entry in result["result"])
    assert len({reply.get("partial") for reply in replies}) > 4
    assert last == {"text": ""}


@pytest.mark.parametrize("size", [640, MAX_MESSAGE_BYTES])
def test_a_file_sent_all_at_once_gets_a_reply_to_each_message_and_every_revised_word(server, engine, size):
    pcm = to_pcm(speech("Yes", "Good morning", "Thank you", "Come in", "Not now", pause=0.8))
    messages = [*pieces(pcm, size), EOF]
    with server.vosk() as client:
        configure(client)
        for message in messages:
            client.send(message)
        replies = [json.loads(reply) for reply in client]
    finals = of_type(recognize(engine, pcm), Final)
    expected = vosk_results.result([Utterance(f.words, "") for f in finals], words=True, alternatives=0)
    assert len(finals) > 3 and len(replies) == len(messages)
    assert [entry for reply in replies for entry in reply.get("result", ())] == json.loads(expected)["result"]


def test_a_live_talker_goes_on_while_the_second_pass_is_busy_and_a_file_waits(server):
    release = threading.Event()
    server.callback(release.set)
    server.second_pass.submit(release.wait)
    with server.vosk() as file, server.vosk() as talker:
        configure(file)
        for message in (to_pcm(speech("Good morning")), EOF):
            file.send(message)
        configure(talker)
        for piece in pieces(silence(1.2)):
            ask(talker, piece)
            time.sleep(0.4)
        replies = []
        for piece in pieces(speech("Good morning", "Thank you very much", pause=0.6)):
            replies += ask(talker, piece)
            time.sleep(0.1)  # twice real time, which is not far enough ahead to be a recording
        assert not texts(replies)
        assert_says(replies[-1]["partial"], "good morning thank you very much")
        with pytest.raises(TimeoutError):
            file.recv(0)
        release.set()
        assert_says(ask(talker, EOF)[0]["text"], "good morning thank you very much")
        assert texts(map(json.loads, file))


def test_reset_ends_the_utterance_and_times_run_on(server):
    with server.vosk() as client:
        configure(client)
        first, second = (ask(client, to_pcm(spoken(text)), RESET)[1] for text in (WEATHER, MUSEUM))
    assert_says(first["text"], WEATHER)
    assert_says(second["text"], MUSEUM)
    assert second["result"][0]["start"] > len(spoken(WEATHER)) / 16_000


def test_the_config_shapes_results(server):
    with server.vosk() as client:
        configure(client, sample_rate="16000.0", words=0, phrase_list=[], model="other")
        configure(client, max_alternatives=3)
        reply = ask(client, to_pcm(spoken(WEATHER)), '{"eof":true}')[1]
    best, *others = readings = reply.pop("alternatives")
    assert not reply and best.keys() == {"confidence", "text"}
    assert_says(best["text"], WEATHER)
    assert len({one["text"] for one in readings}) == len(readings) <= 3
    assert all(other["confidence"] <= best["confidence"] for other in others)


def test_alternatives_take_the_times_of_the_words_that_they_replace():
    words = [Word("Ice", 1, 2, 0.5), Word("cream!", 2, 4, 0.5)]
    others = [Alternative("ice cream", 0.5), Alternative("oh ice cream", 0.1), Alternative("ice c ream", 0.4)]
    reply = json.loads(vosk_results.result([Utterance(words, "", others)], words=True, alternatives=3))
    assert [
        (one["confidence"], [(entry["word"], entry["start"], entry["end"]) for entry in one["result"]])
        for one in reply["alternatives"]
    ] == [
        (0.5, [("ice", 1, 2), ("cream", 2, 4)]),
        (0.2, [("ice", 1, 2), ("c", 2, 3), ("ream", 3, 4)]),
        (0.05, [("oh", 1, 1), ("ice", 1, 2), ("cream", 2, 4)]),
    ]


@pytest.mark.parametrize("unknown", [[], ["[unk]"]])
def test_only_the_words_of_a_phrase_list_are_heard(server, unknown):
    phrases = ["The whether is vary cold this mourning", "zorblax", "1 2 3", *unknown]
    with server.vosk() as client:
        configure(client, phrase_list=phrases, max_alternatives=1_000)
        listed, other = (ask(client, to_pcm(spoken(text)), RESET) for text in (WEATHER, MUSEUM))
    assert listed[1]["alternatives"][0]["text"] == phrases[0].lower()
    assert len(other[1]["alternatives"]) > 1
    for text in (other[0]["partial"], *(one["text"] for one in other[1]["alternatives"])):
        assert set(text.split()) <= {*phrases[0].lower().split(), "zorblax", "one", "two", "three", *unknown}
        assert "[unk] [unk]" not in text
    assert ("[unk]" in other[0]["partial"]) == bool(unknown)
    with server.vosk() as client:
        configure(client)
        assert_says(ask(client, to_pcm(spoken(MUSEUM)), EOF)[1]["text"], MUSEUM)


@pytest.mark.parametrize(
    ("phrases", "advice"),
    [(["a" * MAX_PHRASE_CHARACTERS, "b"], "100,000 characters"), (["[unk]", "?"], "English words")],
)
def test_a_phrase_list_that_cannot_be_used_is_refused(server, phrases, advice):
    with server.vosk() as client, pytest.raises(ConnectionClosed, match=f"1008.*{advice}"):
        configure(client, phrase_list=phrases)
        ask(client, b"\0\0")


@pytest.mark.parametrize(
    ("written", "draft", "text"),
    [
        ("Hello, I'm well-known.", "", "hello i'm well known"),
        ("In 1500,", "in fifteen hundred", "in fifteen hundred"),
        ("In 1500,", "in one thousand five hundred", "in one thousand five hundred"),
        ("U.S.A. — 5% ♪", "", "u s a five percent"),
    ],
)
def test_results_are_spelled_as_vosk_spells_them(written, draft, text):
    words = [Word(word, at, at + 1, 0.5) for at, word in enumerate(written.split())]
    reply = vosk_results.result([Utterance(words, draft)], words=False, alternatives=0)
    assert reply == f'{{\n  "text" : "{text}"\n}}'


def test_rubbish_and_vanishing_harm_no_other_client(server, capfd):
    audio = pieces(speech(WEATHER))
    rubbish = {
        "hello": "Send audio as binary",
        "{}": "Send audio as binary",
        '{"eof":' + "[" * 100_000: "Send audio as binary",
        "[1]": "Expected `object`",
        '{"config": 3}': "config",
        '{"config": {"sample_rate": 0}}': "sample_rate",
        '{"config": {"sample_rate": "nan"}}': "sample_rate",
        '{"config": {"max_alternatives": "many"}}': "max_alternatives",
    }
    with server.vosk() as good:
        configure(good)
        replies = ask(good, *audio[:6])
        for message, advice in rubbish.items():
            with server.vosk() as bad, pytest.raises(ConnectionClosed) as closed:
                ask(bad, message)
            assert closed.value.rcvd.code == 1008 and advice in closed.value.rcvd.reason
        with server.vosk() as bad, pytest.raises(ConnectionClosed):
            ask(bad, bytes(MAX_MESSAGE_BYTES + 1))
        with server.vosk() as vanishing:
            vanishing.send(b"".join(audio))
            vanishing.socket.shutdown(socket.SHUT_RDWR)
        for request in (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", audio[3]):
            with socket.create_connection(("127.0.0.1", server.vosk_port), PATIENCE_SECONDS) as raw:
                raw.sendall(request)
                assert b" 400 " in raw.recv(100)
        replies += ask(good, *audio[6:], EOF)
    assert_says(" ".join(texts(replies)), WEATHER)
    assert not capfd.readouterr().err


def test_only_pages_that_were_named_may_connect(engine):
    with Server(engine, origins=["http://localhost:8080/"]) as server:
        for origin in ("http://localhost:8080", f"http://127.0.0.1:{server.vosk_port}"):
            with server.vosk(origin=origin) as client:
                assert ask(client, EOF) == [{"text": ""}]
        for origin in ("https://example.com", "http://localhost:8081", "null"):
            with pytest.raises(InvalidStatus, match="403"), server.vosk(origin=origin):
                pass
