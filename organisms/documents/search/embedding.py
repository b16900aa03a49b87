"""The embedding model of the extra `semantic`. While it is missing, searches go by words alone."""

import logging
import math
import os
import threading
import time
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
RETRY_SECONDS = 600

Vectors = NDArray[np.float32]

logger = logging.getLogger(__name__)


@cache
def _register() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS, "onnx/model.onnx")


class Embedder:
    def __init__(self) -> None:
        self.model: Any = None
        self.lock = threading.Lock()
        self.tried = threading.Event()
        self.started_at = -math.inf

    def is_ready(self, patience: float) -> bool:
        """The first use downloads the model. Callers wait until `patience` seconds after that began."""
        with self.lock:
            is_due = time.monotonic() - self.started_at > RETRY_SECONDS
            if not self.model and is_due and (self.tried.is_set() or self.started_at < 0):
                self.started_at = time.monotonic()
                threading.Thread(target=self._load, name="embedder", daemon=True).start()
        self.tried.wait(max(self.started_at + patience - time.monotonic(), 0))
        return self.model is not None

    def _load(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # they would tear the terminal's live tree
        warnings.filterwarnings("ignore", "Cannot enable progress bars")
        try:
            from fastembed import TextEmbedding

            _register()
            # One thread: the cores are the runner's and the readers' too.
            self.model = TextEmbedding(MODEL, cache_dir=str(settings.ZYGOTE_HOME / "models"), threads=1)
        except Exception as error:
            logger.warning("Searches go by words alone, since %s could not be loaded: %s", MODEL, error)
        self.tried.set()

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array(list(self.model.embed(texts, batch_size=8)), np.float32)


embedder = Embedder()
