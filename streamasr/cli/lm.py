"""Language models and keywords from the user's text."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from streamasr.errors import StreamasrError

if TYPE_CHECKING:
    from streamasr.topics.file import TopicFile

log = logging.getLogger(__name__)


def lm(
    *texts: Annotated[Path, Parameter(help="Plain text, Markdown or subtitles, in UTF-8.")],
    topics: Annotated[Path | None, Parameter(help="Also read the text that this topic file names.")] = None,
    output: Annotated[
        Path | None, Parameter(alias="-o", help="The ARPA file to write; it may end .gz, .bz2 or .xz.")
    ] = None,
    mix: Annotated[bool, Parameter(help="Mix the text's model with the background model.")] = False,
    weight: Annotated[
        float | None,
        Parameter(
            help="The text's share of the mix. By default it grows with the text, towards 0.3.",
            validator=validators.Number(gt=0, lt=1),
        ),
    ] = None,
    lm: Annotated[
        Path | None, Parameter(help="An ARPA background model, instead of the built-in one.")
    ] = None,
    max_ngrams: Annotated[
        int | None, Parameter(help="Prune the text's model to this size.", validator=validators.Number(gte=1))
    ] = None,
    test: Annotated[
        Path | None, Parameter(help="Measure perplexity on this text, instead of on held-out sentences.")
    ] = None,
    suggest: Annotated[bool, Parameter(help="Only suggest keywords, for each topic or file.")] = False,
) -> None:
    """Build a trigram from text, and report its perplexity and unknown words; or suggest keywords."""
    from streamasr.language.arpa import write_arpa
    from streamasr.language.background import TextSettings, kept_background
    from streamasr.language.corpus import read_corpus
    from streamasr.language.lexicon import Lexicon
    from streamasr.language.report import build_and_report
    from streamasr.topics.file import load_topics

    if suggest and (output or mix or weight or max_ngrams or test):
        raise StreamasrError("--suggest builds no model. Give it only text files, --topics and --lm.")
    if weight and not mix:
        raise StreamasrError("--weight is the text's share of a mix. Add --mix.")
    topic_file = load_topics(topics) if topics else None
    by_topic = _texts_by_topic(texts, topic_file)
    if suggest:
        _suggest(by_topic, topic_file, lm)
        return
    paths = [path for group in by_topic.values() for path in group]
    if output:
        _check_output(output, [*paths, *filter(None, (topics, lm, test))])
    lexicon = Lexicon()
    text = read_corpus(paths, lexicon)
    test_text = read_corpus([test], lexicon) if test else None
    model, report = build_and_report(
        text, test_text, kept_background(lm), TextSettings(weight, max_ngrams), mix
    )
    if output:
        write_arpa(model, output)
        log.info("Wrote %s. Use it with --lm.", output)
    print(report)


def _texts_by_topic(texts: Sequence[Path], topic_file: TopicFile | None) -> dict[str, list[Path]]:
    """A file from the command line is a topic of its own name."""
    topics = topic_file.topics if topic_file else {}
    by_topic = {name: list(topic.text) for name, topic in topics.items() if topic.text}
    for path in texts:
        by_topic.setdefault(path.stem, []).append(path)
    if not by_topic:
        raise StreamasrError(
            'There is no text. Give a text file, or --topics with text = ["notes.txt"] in it.'
        )
    return by_topic


def _check_output(output: Path, inputs: Sequence[Path]) -> None:
    if not output.parent.is_dir():
        raise StreamasrError(
            f"{output}: there is no folder {output.parent}. Make it, or give another --output."
        )
    if output.exists() and not output.is_file():
        raise StreamasrError(f"{output} is not an ordinary file. Give --output a file's name.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise StreamasrError(f"{output} is also an input. Give --output another name.")


def _suggest(by_topic: dict[str, list[Path]], topic_file: TopicFile | None, arpa: Path | None) -> None:
    from streamasr.language.background import kept_background
    from streamasr.language.corpus import read_corpus
    from streamasr.language.lexicon import Lexicon
    from streamasr.topics.suggestions import as_toml, suggest_keywords

    lexicon = Lexicon()
    texts = {topic: read_corpus(paths, lexicon) for topic, paths in by_topic.items()}
    found = suggest_keywords(
        texts, kept_background(arpa), topic_file.topics_by_keyword() if topic_file else ()
    )
    for topic in texts:
        if not found[topic]:
            log.warning("No keywords stand out in the text of %r. Give it more text of its own.", topic)
            del found[topic]  # a topic file may not have an empty list
    print(as_toml(found), end="")
