"""Runs a script among the format makers' own modules, unmodified but without PyTorch: makers.py SCRIPT [ARGS].

The modules that read and write shards do so with NumPy, and use PyTorch only for a base class and to wrap the result.
Three things stand in. No byte of a file passes through any.

- `torch`, for Megatron, OLMo-core, the MDS and LitData writers and datatrove's reader: a few names, on NumPy arrays.
- The `__init__.py` of the packages in BARE, which import a whole trainer or pipeline, are not run. So import from the
  module itself: `from streaming.base.format.mds.writer import MDSWriter`.
- The modules in EMPTY, for cloud storage, consoles and clusters, have an empty class under every name.
"""

import importlib
import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

import numpy as np

BARE = {"megatron.core", "streaming", "streaming.base", "dolma", "dolma.core", "dolma.tokenizer"}
BARE |= {"litdata", "litdata.streaming", "litdata.processing", "olmo_core", "olmo_core.data"}
# By the package whose import they precede.
EMPTY = {
    "litdata.streaming": "litdata.streaming.cache litdata.streaming.fs_provider litdata.streaming.resolver",
    "olmo_core": """
        bettermap cached_path cached_path.schemes olmo_core.distributed.parallel olmo_core.distributed.utils
        rich rich.console rich.highlighter rich.progress rich.table rich.text rich.traceback
        torch.cuda torch.nn torch.nn.functional torch.utils.flop_counter
    """,
}
TORCH_USERS = ("megatron", "streaming", "datatrove.utils.dataset", "litdata", "olmo_core")


class Tensor(np.ndarray):
    def numpy(self) -> np.ndarray:
        return np.asarray(self)


def tensor(values: object, dtype: type | None = None) -> Tensor:
    return np.asarray(values, dtype).view(Tensor)


def stand_in(name: str, **members: object) -> ModuleType:
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
    vars(module).update(members)
    package, _, child = name.rpartition(".")
    if package in sys.modules:
        setattr(sys.modules[package], child, module)
    return module


class Empty(type):
    """Enough of a class to be a base, an annotation or a default value."""

    def __getattr__(cls, name: str) -> object:
        return empty_class(name)

    def __getitem__(cls, _parameters: object) -> type:
        return cls


def empty_class(name: str) -> object:
    return Empty(name, (), {}) if name[:2] != "__" else getattr(object, name)


def stand_in_for_torch() -> None:
    # Not an empty class, whose metaclass would clash with that of an abstract subclass.
    dataset = type("Dataset", (), {"__class_getitem__": lambda cls, _: cls})
    data = stand_in("torch.utils.data", __getattr__=empty_class, get_worker_info=lambda: None, Dataset=dataset)
    alone = {"is_initialized": lambda: False, "is_available": lambda: False, "get_rank": lambda: 0}
    stand_in(
        "torch",
        Tensor=Tensor,
        tensor=tensor,
        as_tensor=tensor,
        int=np.int32,
        long=np.int64,
        # LitData's table of types names each of PyTorch's.
        __getattr__=empty_class,
        ones=np.ones,
        cat=np.concatenate,
        cumsum=lambda values, dim: np.cumsum(values, dim),
        compiler=stand_in("torch.compiler", disable=lambda function: function),
        distributed=stand_in("torch.distributed", __getattr__=empty_class, **alone),
        utils=stand_in("torch.utils", data=data),
    )


class Finder:
    """`torch` appears only with a module that needs it, since `datasets` acts otherwise when it finds one."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, _target: object = None) -> ModuleSpec | None:
        if name in TORCH_USERS and "torch" not in sys.modules:
            stand_in_for_torch()
        for module in EMPTY.get(name, "").split():
            stand_in(module, __getattr__=empty_class)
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
