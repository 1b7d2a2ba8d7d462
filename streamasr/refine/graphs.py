"""Compiles a Whisper model into an encoder graph and a decoder graph, in int8."""

import re
from collections import ChainMap
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from streamasr.refine.tokens import END, TOKENIZER
from streamasr.whisper.encoder import encode, feed_forward, layer_count, self_attention
from streamasr.whisper.onnx_operations import OnnxOperations
from streamasr.whisper.weights import Half

# No other script, and none of the brackets and notes that Whisper describes sounds with.
_ENGLISH = re.compile(r"[A-Za-z0-9\u00c0-\u017f .,?!'%$&£€-]+")


def compile_whisper(source: Path, folder: Path) -> None:
    encoder: Any = Half(source, "encoder")
    decoder: Any = Half(source, "decoder")
    tokenizer = Tokenizer.from_buffer((source / TOKENIZER).read_bytes())
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    end = tokenizer.get_vocab()[END]
    texts = tokenizer.decode_batch([[token] for token in range(end)])
    sayable = np.array([*(token for token, text in enumerate(texts) if _ENGLISH.fullmatch(text)), end])
    embeddings = decoder["embeddings"]
    np.save(folder / "sayable.npy", sayable)
    np.save(folder / "embeddings.npy", embeddings.astype(np.float16))
    output = {"output.weight": embeddings[sayable].T, "output.bias": np.zeros(len(sayable), np.float32)}
    layers = layer_count(decoder)
    _save_encoder(OnnxOperations(ChainMap(encoder, decoder), remembers=False), encoder, layers, folder)
    _save_decoder(OnnxOperations(ChainMap(output, decoder), remembers=True), layers, folder)


def _save_encoder(ops: OnnxOperations, encoder: Half, decoder_layers: int, folder: Path) -> None:
    """It ends with the keys and values that the decoder's layers attend to."""
    mel = ops.input("mel", ["mel_frames", len(encoder["conv1.weight"]) // 3])
    audio = ops.norm(encode(ops, mel, layer_count(encoder))[-1], "last_norm")
    outputs: dict[str, str] = {}
    for layer in range(decoder_layers):
        keys, values = ops.by_head(ops.linear(audio, f"{layer}.audio_keys_values"), 2)
        outputs |= {f"audio_keys.{layer}": keys, f"audio_values.{layer}": ops.transposed(values)}
    ops.save(outputs, folder / "encoder.onnx")


def _save_decoder(ops: OnnxOperations, layers: int, folder: Path) -> None:
    """It scores the next token after each row from `first_scored` on."""
    x = ops.place(ops.input("embeddings"))
    for layer in range(layers):
        x = self_attention(ops, x, layer)
        (queries,) = ops.by_head(ops.linear(ops.norm(x, f"{layer}.audio_norm"), f"{layer}.audio_queries"), 1)
        audio = map(ops.input, (f"audio_keys.{layer}", f"audio_values.{layer}", "audio_bias"))
        x = ops.add(x, ops.linear(ops.attend_to(queries, *audio), f"{layer}.audio_mix"))
        x = feed_forward(ops, x, layer)
    x = ops.node("Slice", x, ops.integers("first_scored"), [np.iinfo(np.int32).max])
    logits = ops.linear(ops.norm(x, "last_norm"), "output")
    ops.save({"log_probabilities": ops.node("LogSoftmax", logits)}, folder / "decoder.onnx")
