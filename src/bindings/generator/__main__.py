"""Usage: python3 -m generator OUTPUT_FOLDER"""

import sys
from pathlib import Path

from .constants import read_constants
from .header import mpi_h

HERE = Path(__file__).parent.parent
path = Path(sys.argv[1]) / "include/mpi.h"
text = mpi_h((HERE / "mpi.h.in").read_text(), read_constants(HERE / "api/constants.txt"))
path.parent.mkdir(exist_ok=True)
if not path.exists() or path.read_text() != text:
    path.write_text(text)
