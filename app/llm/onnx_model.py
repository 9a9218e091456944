"""A sentence model in ONNX, from a folder or Hugging Face. Its libraries are an extra, loaded late."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.jobs.errors import Permanent, Transient

# The quantised weights take a quarter of the memory.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256


class OnnxModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()  # One run at a time bounds the memory.
        self._loaded: tuple[Any, Any] | None = None

    def run(self, texts: Sequence[str]) -> list[list[float]]:
        """For each text, the sum of its tokens' vectors. Singly, as a batch would double the memory."""
        with self._lock:
            self._loaded = self._loaded or self._load()
            return [_summed(*self._loaded, text) for text in texts]

    def _load(self) -> tuple[Any, Any]:
        # Both are read on import.
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(self._file("tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=_MOST_TOKENS), None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # It would keep the memory of the longest text for good.
        session = onnxruntime.InferenceSession(self._file(*_WEIGHTS), options, ["CPUExecutionProvider"])
        return tokenizer.compile(), session

    def _file(self, *names: str) -> str:
        """The first of these that the model has."""
        is_folder = Path(self._name).is_dir()
        for name in names:
            path = Path(self._name, name) if is_folder else self._download(name)
            if path and path.is_file():
                return str(path)
        raise Permanent(f"EMBEDDING_MODEL has no {names[-1]}. Name a sentence model that comes as ONNX.")

    def _download(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self._name, name)
            return Path(cached if isinstance(cached, str) else hf_hub_download(self._name, name))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise Permanent("EMBEDDING_MODEL is neither a folder nor a model on Hugging Face.") from None
        except OSError:
            raise Transient(
                "EMBEDDING_MODEL could not be downloaded. Check its name, or name a folder."
            ) from None


def _summed(tokenizer: Any, session: Any, text: str) -> list[float]:
    import numpy

    tokens = tokenizer.encode(text)
    given = {
        "input_ids": tokens.ids,
        "attention_mask": tokens.attention_mask,
        "token_type_ids": tokens.type_ids,
    }
    inputs = {one.name: numpy.array([given[one.name]], dtype=numpy.int64) for one in session.get_inputs()}
    vector: list[float] = session.run(None, inputs)[0][0].sum(axis=0).tolist()
    return vector
