"""The part of TensorFlow's C API that the benchmarks call, through ctypes."""

import ctypes as C
from typing import Any

Handle = int

STRING = 7  # the TF_DataType
TSTRING_BYTES = 24


class Output(C.Structure):
    _fields_ = [("oper", C.c_void_p), ("index", C.c_int)]


class Buffer(C.Structure):
    _fields_ = [("data", C.c_void_p), ("length", C.c_size_t), ("deallocator", C.c_void_p)]


class StatusError(Exception):
    pass


TYPES: dict[str, Any] = {
    "v": None,
    "p": C.c_void_p,
    "s": C.c_char_p,
    "i": C.c_int,
    "l": C.c_int64,
    "z": C.c_size_t,
    "o": Output,
}
# The result, then the arguments. A closing "!" stands for a TF_Status*, which is checked.
SIGNATURES = {
    "RN_DeleteTape": "vp",
    "RN_NewTape": "pp!",
    "RN_TapeGradients": "vppipipp!",
    "RN_TapeWatch": "vpp!",
    "TFE_ContextOptionsSetConfig": "vpsz!",
    "TFE_DeleteContext": "vp",
    "TFE_DeleteContextOptions": "vp",
    "TFE_DeleteOp": "vp",
    "TFE_DeleteTensorHandle": "vp",
    "TFE_Execute": "vppp!",
    "TFE_NewContext": "pp!",
    "TFE_NewContextOptions": "p",
    "TFE_NewOp": "pps!",
    "TFE_NewTensorHandle": "pp!",
    "TFE_OpAddInput": "vpp!",
    "TFE_OpSetAttrValueProto": "vpspz!",
    "TFE_TensorHandleResolve": "pp!",
    "TF_AddGradients": "vppipippp",
    "TF_AllocateTensor": "pipiz",
    "TF_DeleteBuffer": "vp",
    "TF_DeleteGraph": "vp",
    "TF_DeleteImportGraphDefOptions": "vp",
    "TF_DeletePRunHandle": "vp",
    "TF_DeleteSession": "vp!",
    "TF_DeleteSessionOptions": "vp",
    "TF_DeleteTensor": "vp",
    "TF_Dim": "lpi",
    "TF_GetCode": "ip",
    "TF_GraphImportGraphDef": "vppp!",
    "TF_GraphOperationByName": "pps",
    "TF_GraphToGraphDef": "vpp!",
    "TF_Message": "sp",
    "TF_NewBuffer": "p",
    "TF_NewBufferFromString": "psz",
    "TF_NewGraph": "p",
    "TF_NewImportGraphDefOptions": "p",
    "TF_NewSession": "ppp!",
    "TF_NewSessionOptions": "p",
    "TF_NewStatus": "p",
    "TF_NumDims": "ip",
    "TF_OperationGetAttrName": "vpip!",
    "TF_OperationGetAttrNameLength": "ipi",
    "TF_OperationGetAttrValueProto": "vpsp!",
    "TF_OperationGetNumAttrs": "ip",
    "TF_OperationInput": "oo",
    "TF_OperationNumInputs": "ip",
    "TF_OperationNumOutputs": "ip",
    "TF_OperationOpType": "sp",
    "TF_SessionPRun": "vppppippipi!",
    "TF_SessionPRunSetup": "vppipipip!",
    "TF_SessionRun": "vppppippipip!",
    "TF_SetConfig": "vpsz!",
    "TF_StringCopy": "vpsz",
    "TF_StringDealloc": "vp",
    "TF_StringGetDataPointer": "pp",
    "TF_StringGetSize": "zp",
    "TF_StringInit": "vp",
    "TF_TensorByteSize": "zp",
    "TF_TensorData": "pp",
    "TF_TensorElementCount": "lp",
    "TF_TensorType": "ip",
}


def array(kind: Any, items: list[Any]) -> Any:
    return (kind * len(items))(*items)


class Library:
    """Any libtensorflow, loaded as if it were linked in. A function is bound on its first call."""

    def __init__(self, path: str) -> None:
        self.dll = C.CDLL(path, C.RTLD_GLOBAL)
        self.status = self.TF_NewStatus()

    def __getattr__(self, name: str) -> Any:
        result, *arguments = list(SIGNATURES[name].replace("!", "p"))
        function = getattr(self.dll, name)
        function.restype, function.argtypes = TYPES[result], [TYPES[a] for a in arguments]

        def checked(*given: Any) -> Any:
            value = function(*given, self.status)
            self.check(name)
            return value

        setattr(self, name, checked if SIGNATURES[name].endswith("!") else function)
        return getattr(self, name)

    def check(self, call: str) -> None:
        if code := self.TF_GetCode(self.status):
            message = self.TF_Message(self.status).decode(errors="replace")
            raise StatusError(f"{call}: code {code}: {message}")

    def operation(self, graph: Handle, name: str) -> Handle:
        found: Handle | None = self.TF_GraphOperationByName(graph, name.encode())
        if not found:
            raise StatusError(f"the graph has no operation {name}")
        return found

    def output(self, graph: Handle, name: str) -> Output:
        node, _, index = name.partition(":")
        return Output(self.operation(graph, node), int(index or 0))
