"""Embed a CSV's texts as a peer's own documentation would.

python -m benchmarks.peers.stock_embedding PEER TEXTS.csv OUT.npy
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
EXPORT = "Xenova/all-MiniLM-L6-v2"


def with_sentence_transformers(texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu").encode(texts)


def sorted_batches(texts, size=16):
    """Positions and padded inputs, sorted by token count so that little is padding."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.no_padding()
    pieces = [found.ids for found in tokenizer.encode_batch_fast(texts)]
    order = np.argsort([-len(ids) for ids in pieces])
    for start in range(0, len(texts), size):
        batch = order[start : start + size]
        longest = len(pieces[batch[0]])
        ids = np.array([pieces[n] + [0] * (longest - len(pieces[n])) for n in batch])
        yield batch, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}


def pooled(states, inputs):
    summed = np.einsum("btw,bt->bw", states, inputs["attention_mask"].astype("f"))
    return summed / np.linalg.norm(summed, axis=1, keepdims=True)


def export(filename):
    from huggingface_hub import hf_hub_download

    return hf_hub_download(EXPORT, f"onnx/{filename}")


def with_onnx_runtime(texts, filename="model.onnx"):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(export(filename))
    vectors = np.empty((len(texts), 384), "f")
    for batch, inputs in sorted_batches(texts):
        vectors[batch] = pooled(session.run(None, inputs)[0], inputs)
    return vectors


def with_openvino(texts):
    sys.modules["openvino.tools.ovc"] = None  # Importing the converter sends telemetry.
    import openvino

    hint = {"PERFORMANCE_HINT": "THROUGHPUT"}
    queue = openvino.AsyncInferQueue(
        openvino.Core().compile_model(export("model.onnx"), "CPU", hint)
    )
    vectors = np.empty((len(texts), 384), "f")

    def collect(request, job):
        vectors[job[0]] = pooled(request.get_output_tensor(0).data, job[1])

    queue.set_callback(collect)
    for job in sorted_batches(texts):
        queue.start_async(job[1], job)
    queue.wait_all()
    return vectors


PEERS = {
    "sentence-transformers": with_sentence_transformers,
    "ONNX Runtime": with_onnx_runtime,
    "ONNX Runtime int8": lambda texts: with_onnx_runtime(texts, "model_quantized.onnx"),
    "OpenVINO": with_openvino,
}

if __name__ == "__main__":
    peer, source, output = sys.argv[1:]
    with Path(source).open(encoding="utf-8", newline="") as file:
        np.save(output, PEERS[peer]([row["text"] for row in csv.DictReader(file)]))
