"""What may be imported, and on which thread."""

import subprocess
import sys


def test_what_workers_import_brings_no_qt():
    code = "import sys\nfrom inspector.ui.shell.libraries import import_libraries\nimport_libraries(True)\n"
    assert subprocess.run([sys.executable, "-c", code + "sys.exit('PySide6' in sys.modules)"]).returncode == 0


def test_pyside_does_not_inspect_later_imports():
    code = (
        "import sys; from inspector.ui.app.preflight import start_qt\n"
        "start_qt(needs_display=False); import PySide6.QtSvg\n"
        "import wave; sys.exit('wave' in sys.modules['shibokensupport.feature'].pyside_feature_dict)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
