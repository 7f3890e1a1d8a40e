"""Has compressed-tensors write checkpoints, and dequantise them again."""

import copy
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import compressed_tensors
import torch
from compressed_tensors.compressors import ModelCompressor
from compressed_tensors.quantization import QuantizationConfig, apply_quantization_config
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from safetensors.torch import save_file

# Later releases write neither 2:4 sparse weights nor reordered groups. This one cannot read MXFP4.
IS_OLD = compressed_tensors.__version__.startswith("0.14.")
Order = Callable[[int], Any]  # gives one of so many columns


def observe(module: Any, reorder: Order | None) -> None:
    """Sets the scales from the weights' extremes, as the library's calibrators do."""
    settings, weight = module.quantization_scheme.weights, module.weight.detach()
    rows, columns = settings.block_structure or (1, settings.group_size or weight.shape[1])
    if settings.strategy == "tensor":
        rows, columns = weight.shape
    if reorder:
        order = reorder(weight.shape[1])
        module.weight_g_idx.data = (order.argsort() // columns).int()
        weight = weight[:, order]
    blocks = weight.unflatten(1, (-1, columns)).unflatten(0, (-1, rows))
    whole = None
    if hasattr(module, "weight_global_scale"):
        whole = module.weight_global_scale.data = generate_gparam(weight.min(), weight.max())
    scale, zero = calculate_qparams(blocks.amin((1, 3)), blocks.amax((1, 3)), settings, whole)
    module.weight_scale.data.copy_(scale.reshape(module.weight_scale.shape))
    if hasattr(module, "weight_zero_point"):
        module.weight_zero_point.data.copy_(zero.reshape(module.weight_scale.shape))


@torch.compiler.set_stance("force_eager")  # type: ignore[misc]
def write(
    model: Any, folder: Path, scheme: Any, sparsity: Any = None, reorder: Order | None = None
) -> dict[str, Any]:
    """`scheme` is a preset's name, or its settings. Returns each quantised layer's weights."""
    model = copy.deepcopy(model)
    if scheme:
        group: Any = (
            {scheme: ["Linear"]}
            if isinstance(scheme, str)
            else {"all": {"targets": ["Linear"], **scheme}}
        )
        apply_quantization_config(
            model, QuantizationConfig(config_groups=group, ignore=["lm_head"])
        )
    for module in model.modules():
        if hasattr(module, "quantization_scheme"):
            observe(module, reorder)
    compressor = ModelCompressor.from_pretrained_model(model, *([sparsity] if sparsity else []))
    compressor.compress_model(model)
    model.config.save_pretrained(folder)
    compressor.update_config(str(folder))
    state = {key: tensor.clone().contiguous() for key, tensor in model.state_dict().items()}
    if getattr(model.config, "tie_word_embeddings", False):
        del state["lm_head.weight"]
    save_file(state, folder / "model.safetensors")
    assert "quantization_config" in json.loads((folder / "config.json").read_text())
    compressor.decompress_model(model)
    return {
        name: module.weight.detach()
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and name != "lm_head"
    }
