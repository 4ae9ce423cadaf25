import json
import os
import select
import signal
import socket
import subprocess
import sys

import psutil

#: The demo must work where PyTorch is not installed.
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from groundwatch.cli import main; main()"


def test_the_demo_alarms_without_pytorch_or_a_proxy_and_cleans_up_on_ctrl_c(stack, tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, "demo", "--json"]
    # ONNX Runtime's telemetry would leave files in both places.
    env = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    proxy = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    env["http_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    demo = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env, start_new_session=True
    )
    stack.callback(demo.kill)
    alarm = json.loads(demo.stdout.readline())
    assert select.select([proxy], [], [], 0)[0] == []
    assert (alarm["change"], alarm["mode"]) == ("start", "fused")

    children = psutil.Process(demo.pid).children(recursive=True)
    assert any("redis" in child.name() for child in children)
    os.killpg(demo.pid, signal.SIGINT)
    _, errors = demo.communicate(timeout=30)
    assert demo.returncode == 0 and "Traceback" not in errors
    assert psutil.wait_procs(children, 5)[1] == []
    assert list(tmp_path.iterdir()) == []
