"""The adapter model of tests/adapter."""

from support import commands


class Model:
    """Runs commands, each on a new fabric that is kept in `folder`."""

    def __init__(self, tree, library, folder):
        if not library.exists():
            commands.cannot_run("the adapter model is not built: it needs rdma-core's headers")
        self.tree = tree
        self._library = library
        self._folder = folder
        self._fabrics = 0

    def under(self, tree):
        """The same, with the commands of another build."""
        return Model(tree, self._library, self._folder)

    def env(self, **settings):
        """The environment of a new fabric. Lower case is for the model: seed=7 is ADAPTER_MODEL_SEED."""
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
