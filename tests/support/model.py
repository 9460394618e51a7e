"""The adapter model of tests/adapter."""

from support import commands


class Model:
    """One fabric, kept in `folder`, and commands that run on it."""

    def __init__(self, tree, library, folder):
        if not library.exists():
            commands.cannot_run("the adapter model is not built: it needs rdma-core's headers")
        self.tree = tree
        self._library = library
        self._folder = folder
        self._fabrics = 0

    def env(self, **settings):
        """The environment for a new fabric. Lower-case names are the model's: seed=7 is ADAPTER_MODEL_SEED."""
        self._fabrics += 1
        named = {name if name.isupper() else f"ADAPTER_MODEL_{name.upper()}": value
                 for name, value in settings.items()}
        return {"LD_PRELOAD": self._library, "ADAPTER_MODEL_FABRIC": self._folder / f"fabric{self._fabrics}",
                **named}

    def run(self, *command, env=None, **options):
        __tracebackhide__ = True
        return self.tree.run(*command, env=self.env(**(env or {})), **options)

    def mpirun(self, *arguments, **options):
        __tracebackhide__ = True
        return self.run(self.tree.bin / "mpirun", *arguments, **options)
