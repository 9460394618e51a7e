"""The model of the CUDA driver in tests/gpu/model."""

import os

from support.tree import SOURCE


class GpuModel:
    """Runs the commands of `tree` with the model, from the ordinary build `build`, as their libcuda.so.1."""

    def __init__(self, tree, build=None):
        self.tree = tree
        self._build = build or tree.build
        self.libraries = self._build / "tests/gpu/model/.libs"
        self.flags = [f"-I{SOURCE}/tests/gpu/model", f"-L{self.libraries}", "-lcuda"]

    def under(self, tree):
        """The same, with the commands of another build."""
        return GpuModel(tree, self._build)

    def env(self, **settings):
        """Lower case is for the model: seed=7 is GPU_MODEL_SEED. The adapter model takes this as `env`."""
        named = {name if name.isupper() else f"GPU_MODEL_{name.upper()}": value
                 for name, value in settings.items()}
        kernels = self._build / "tests/gpu/kernels/.libs/libgpu_kernels.so"
        path = ":".join(filter(None, [str(self.libraries), os.environ.get("LD_LIBRARY_PATH")]))
        return {"LD_LIBRARY_PATH": path, "CUDA_VISIBLE_DEVICES": None,
                "GPU_MODEL_KERNELS": kernels if kernels.exists() else None, **named}

    def compile(self, source, *flags):
        """As Tree.compile, for a program that includes driver_api.h."""
        __tracebackhide__ = True
        return self.tree.compile(source, *flags, *self.flags)

    def run(self, *command, env=None, **options):
        __tracebackhide__ = True
        return self.tree.run(*command, env=self.env(**(env or {})), **options)

    def mpirun(self, *arguments, **options):
        __tracebackhide__ = True
        return self.run(self.tree.bin / "mpirun", *arguments, **options)
