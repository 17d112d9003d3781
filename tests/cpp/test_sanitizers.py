import os
import shutil
import subprocess

import pytest

from tests.support import ROOT, require


@pytest.mark.parametrize(
    ("sanitizers", "part"), [("address,undefined", "all"), ("thread", "threads")]
)
def test_the_core_is_sound(tmp_path, sanitizers, part):
    compiler = require(shutil.which(os.environ.get("CXX", "c++")), "a C++ compiler")
    flags = ["-std=c++20", "-Og", "-D_GLIBCXX_ASSERTIONS", f"-fsanitize={sanitizers}"]
    flags += ["-fno-sanitize-recover=all", "-pthread", f"-I{ROOT / 'cpp'}"]
    sources = sorted(path for path in ROOT.glob("cpp/*/*.cpp") if path.parent.name != "python")
    sources.append(ROOT / "tests/cpp/stress.cpp")
    # As one unit, the standard headers are read once, which is most of the time.
    (unit := tmp_path / "stress.cpp").write_text("".join(f'#include "{s}"\n' for s in sources))
    subprocess.run([compiler, *flags, unit, "-o", tmp_path / "stress"], check=True)
    # Older sanitizers cannot cope with the address randomisation of newer Linux kernels.
    launcher = ["setarch", "-R"] if shutil.which("setarch") else []
    finished = subprocess.run(
        [*launcher, tmp_path / "stress", part], capture_output=True, text=True
    )
    assert (finished.stdout, finished.stderr, finished.returncode) == ("sound\n", "", 0)
