"""onnxruntime running one of blurd's models, which it first translates from TensorFlow Lite.

    onnx_peer.py MODEL WIDTH HEIGHT THREADS SECONDS <input >output

As bench/networks.c, but the input has three channels. The output has all of the face network's
17, or the matte's one. It shares no code with blurd, and follows the file's own wiring.
"""

import struct
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

# TensorFlow Lite's numbers for its operators.
CONVOLVE, DEPTHWISE, WIDEN, RESHAPE, CUSTOM = 3, 4, 6, 22, 32
MAX_POOL, DOUBLE, PAD = 17, 23, 34
PLAIN = {0: "Add", 1: "GlobalAveragePool", 14: "Sigmoid", 18: "Mul", 19: "Relu", 117: "HardSwish"}


class Table:
    """One table of a FlatBuffer. Its fields go by their numbers in TensorFlow Lite's schema."""

    def __init__(self, file: bytes, reference: int) -> None:
        self.file = file
        self.start = self.follow(reference)

    def read(self, kind: str, at: int) -> int:
        return int(struct.unpack_from("<" + kind, self.file, at)[0])

    def follow(self, at: int) -> int:
        return at + self.read("I", at)

    def place(self, field: int) -> int:
        offsets = self.start - self.read("i", self.start)
        entry = 4 + 2 * field
        offset = self.read("H", offsets + entry) if entry < self.read("H", offsets) else 0
        return offset and self.start + offset

    def number(self, field: int, kind: str = "i") -> int:
        return self.place(field) and self.read(kind, self.place(field))

    def array(self, field: int, kind: str = "i4") -> Any:
        start = self.follow(self.place(field))
        return np.frombuffer(self.file, kind, self.read("I", start), start + 4)

    def tables(self, field: int) -> list["Table"]:
        start = self.follow(self.place(field))
        return [Table(self.file, start + 4 + 4 * i) for i in range(self.read("I", start))]


def translate(file: bytes, width: int, height: int) -> bytes:
    model = Table(file, 0)
    codes = [code.number(0, "b") for code in model.tables(1)]
    graph, buffers = model.tables(2)[0], model.tables(4)
    tensors = graph.tables(0)
    constants: list[Any] = []
    nodes, weights, heads = [], {}, []

    def stored(tensor: int, kind: str) -> Any:
        data = buffers[tensors[tensor].number(2)].array(0, "u1")
        return data.view(kind).reshape(tensors[tensor].array(0))

    def constant(values: Any) -> str:
        constants.append(numpy_helper.from_array(values, f"constant{len(constants)}"))
        return str(constants[-1].name)

    def add(kind: str, inputs: list[Any], output: Any, **attributes: Any) -> None:
        nodes.append(helper.make_node(kind, list(map(str, inputs)), [str(output)], **attributes))

    for op in graph.tables(3):
        code, inputs, output = codes[op.number(0)], list(op.array(1)), op.array(2)[0]
        if code == WIDEN:
            weights[output] = stored(inputs[0], "f2").astype("f4")
        elif code in (CONVOLVE, DEPTHWISE, CUSTOM):
            kernel = weights[inputs[1]].transpose(
                (0, 3, 1, 2) if code == CONVOLVE else (3, 0, 1, 2)
            )
            operands = [inputs[0], constant(kernel), constant(weights[inputs[2]])]
            if code == CUSTOM:
                add("ConvTranspose", operands, output, strides=[2, 2])
                continue
            stride = Table(file, op.place(4)).number(1)
            padding = kernel.shape[2] - stride  # Sides are even wherever the stride is 2.
            pads = [padding // 2] * 2 + [padding - padding // 2] * 2
            group = len(kernel) if code == DEPTHWISE else 1
            add("Conv", operands, output, strides=[stride] * 2, pads=pads, group=group)
        elif code == MAX_POOL:
            add("MaxPool", inputs, output, kernel_shape=[2, 2], strides=[2, 2])
        elif code == DOUBLE:
            scales = constant(np.array([1, 1, 2, 2], "f4"))
            add("Resize", [inputs[0], "", scales], output, mode="linear")
        elif code == PAD:
            amounts = stored(inputs[1], "i4")[[0, 3, 1, 2]].T.ravel().astype("i8")
            add("Pad", [inputs[0], constant(amounts)], output)
        elif code == RESHAPE:
            heads.append(inputs[0])
        else:
            add(PLAIN[code], inputs, output)
    add("Concat", heads or list(graph.array(2)), "output", axis=1)

    floats = onnx.TensorProto.FLOAT
    picture = helper.make_tensor_value_info("0", floats, [1, 3, height, width])
    result = helper.make_tensor_value_info("output", floats, None)
    translated = helper.make_graph(nodes, "model", [picture], [result], constants)
    made = helper.make_model(translated, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(made.SerializeToString())


def main() -> None:
    width, height, threads = map(int, sys.argv[2:5])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    model = translate(Path(sys.argv[1]).read_bytes(), width, height)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    pixels = np.frombuffer(sys.stdin.buffer.read(), "f4").reshape(1, height, width, 3)
    inputs = {"0": np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))}
    end = time.perf_counter() + float(sys.argv[5])
    while True:
        start = time.perf_counter()
        output = session.run(None, inputs)[0]
        print(f"{time.perf_counter() - start:.6f}", file=sys.stderr)
        if time.perf_counter() > end:
            break
    sys.stdout.buffer.write(output.transpose(0, 2, 3, 1).tobytes())


if __name__ == "__main__":
    main()
