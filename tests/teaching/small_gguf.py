"""The small chat model in llama.cpp's format, which its makers do not publish for this size."""

import json
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from tests.chat_server import SMALL_MODEL


def write_gguf(path):
    folder = Path(
        snapshot_download(
            SMALL_MODEL,
            allow_patterns=["*.json", "model.safetensors", "merges.txt"],
            ignore_patterns=["*/*"],
        )
    )
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types(
        [kinds.CONTROL if token in special else kinds.NORMAL for token in tokens]
    )
    writer.add_token_merges((folder / "merges.txt").read_text("utf-8").splitlines()[1:])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        array = tensor.float().numpy()
        if count := heads.get(
            name.split(".")[-2]
        ):  # The two libraries pair rotated axes differently.
            array = array.reshape(count, 2, -1, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        array = array.astype("float16") if array.ndim > 1 else array
        writer.add_tensor(names.get_name(name, [".weight"]), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
