import pytest

from streamasr.errors import StreamasrError
from streamasr.language import background
from streamasr.language.arpa import write_arpa
from streamasr.language.kneser_ney import train_trigram
from streamasr.language.lexicon import Lexicon
from streamasr.search.language import KEPT_GRAPHS, load_language
from tests.language.reference_model import corpus


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Mixes a text with a small model, in an empty cache."""
    lexicon = Lexicon()
    lexicon.pronounce("zyxqua")  # while letter-to-sound is still in the cache
    write_arpa(train_trigram(corpus("the red fox ran")), tmp_path / "base.arpa")
    monkeypatch.setenv("STREAMASR_CACHE", str(tmp_path / "cache"))

    def load(text):
        if text is not None:
            (tmp_path / "notes.txt").write_text(text)
        return load_language(lexicon, tmp_path / "base.arpa", [tmp_path / "notes.txt"])

    return load


def test_words_of_the_text_and_of_the_model_can_be_heard(load):
    graph, vocabulary = load("The blorptosaur swam.")
    heard = {vocabulary.spelling(word) for word in graph.leaves["word"] if word >= 0}
    assert heard == {"the", "red", "fox", "ran", "blorptosaur", "swam"}


def test_a_compound_is_searched_whole_and_reported_in_parts(load):
    graph, vocabulary = load("The sea-level rose. " * 3)
    ((compound, parts),) = vocabulary.phrases.items()
    assert compound in graph.leaves["word"]
    assert [(vocabulary.spelling(part.word), part.end) for part in parts] == [("sea", 2 / 7), ("level", 1)]


def test_only_the_graphs_last_used_are_kept(load, tmp_path, monkeypatch):
    (tmp_path / "cache" / "search-graph-v2-0").mkdir(parents=True)
    for edit in range(KEPT_GRAPHS + 2):
        load("Kept in use.")
        load(f"Edit {edit}.")
    assert len(list(tmp_path.glob("cache/custom-*"))) == 2 * KEPT_GRAPHS  # each has a lock
    assert (tmp_path / "cache" / "search-graph-v2-0").is_dir()
    monkeypatch.setattr(background, "with_text", lambda *_: 1 / 0)
    load("Kept in use.")
    with pytest.raises(ZeroDivisionError):
        load("Edit 0.")


def test_a_missing_text_is_named(load):
    with pytest.raises(StreamasrError, match=r"notes\.txt.*No such file"):
        load(None)
