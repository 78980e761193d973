"""Runs a script among the format makers' own modules, unmodified but without PyTorch: makers.py SCRIPT [ARGS].

The modules that read and write shards do so with NumPy, and use PyTorch only for a base class and to wrap the result.
Three things stand in. No byte of a file passes through any.

- `torch`, for Megatron, the MDS and LitData writers and datatrove's reader: the few names below, on NumPy arrays.
- The `__init__.py` of the packages in BARE, which import a whole trainer or pipeline, are not run. So import from the
  module itself: `from streaming.base.format.mds.writer import MDSWriter`.
- LitData's modules for cloud storage, in CLOUD, are empty.
"""

import importlib
import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

import numpy as np

BARE = {"megatron.core", "streaming", "streaming.base", "dolma", "dolma.core", "dolma.tokenizer"}
BARE |= {"litdata", "litdata.streaming", "litdata.processing"}
CLOUD = ("litdata.streaming.cache", "litdata.streaming.fs_provider", "litdata.streaming.resolver")
TORCH_USERS = ("megatron", "streaming", "datatrove.utils.dataset", "litdata")


class Tensor(np.ndarray):
    def numpy(self) -> np.ndarray:
        return np.asarray(self)


def tensor(values: object, dtype: type | None = None) -> Tensor:
    return np.asarray(values, dtype).view(Tensor)


def stand_in(name: str, **members: object) -> ModuleType:
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
    vars(module).update(members)
    return module


def stand_in_for_torch() -> None:
    stand_in(
        "torch",
        Tensor=Tensor,
        tensor=tensor,
        as_tensor=tensor,
        int=np.int32,
        long=np.int64,
        # LitData's table of types names each of PyTorch's.
        __getattr__=lambda name: type(name, (), {}) if name[0] != "_" else getattr(object, name),
        ones=np.ones,
        cat=np.concatenate,
        cumsum=lambda values, dim: np.cumsum(values, dim),
        distributed=stand_in("torch.distributed", is_initialized=lambda: False, is_available=lambda: False),
        utils=stand_in("torch.utils", data=stand_in("torch.utils.data", Dataset=object, get_worker_info=lambda: None)),
    )


class Finder:
    """`torch` appears only with a module that needs it, since `datasets` acts otherwise when it finds one."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, _target: object = None) -> ModuleSpec | None:
        if name in TORCH_USERS and "torch" not in sys.modules:
            stand_in_for_torch()
        if name == "litdata.streaming":
            for module in CLOUD:
                stand_in(module, __getattr__=lambda name: object if name[:2] != "__" else getattr(object, name))
        if name == "megatron.core.datasets":
            # The reader takes one logging function from `utils`, which imports the trainer and only passes it on.
            sys.modules["megatron.core.utils"] = importlib.import_module("megatron.core._rank_utils")
        if name not in BARE or not (found := PathFinder.find_spec(name, path)):
            return None
        bare = ModuleSpec(name, None, is_package=True)
        bare.submodule_search_locations = found.submodule_search_locations
        return bare


if __name__ == "__main__":
    sys.meta_path.insert(0, Finder)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
