// A graph optimizer that turns each CheckNumerics into an Identity, unless the node has to be
// preserved. It edits the GraphDef in its wire form, so it needs no protobuf library.
// Load it with TF_LoadPluggableDeviceLibrary.
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/experimental/grappler/grappler.h"

// Field numbers, and the wire type of strings and messages.
enum { kGraphNode = 1, kNodeName = 1, kNodeOp = 2, kNodeAttr = 5, kAttrKey = 1, kDelimited = 2 };

typedef struct {
  const char* begin;
  const char* end;
} Bytes;

typedef struct {
  uint64_t number;
  Bytes whole;  // With its tag.
  Bytes value;
} Field;

typedef struct {
  int count;
  char** names;
  size_t* lengths;
} Names;

// ---- The wire format. The runtime's own messages are well formed. ----

static uint64_t ReadVarint(Bytes* rest) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const uint64_t byte = (unsigned char)*rest->begin++;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

static Field ReadField(Bytes* rest) {
  const char* start = rest->begin;
  const uint64_t tag = ReadVarint(rest);
  const uint64_t type = tag & 7;
  uint64_t size = type == 1 ? 8 : 4;
  if (type == 0 || type == kDelimited) size = ReadVarint(rest);
  const char* value = rest->begin;
  if (type != 0) rest->begin += size;
  return (Field){tag >> 3, {start, rest->begin}, {value, rest->begin}};
}

static bool HasField(Bytes message, uint64_t number, const char* text, size_t length) {
  while (message.begin < message.end) {
    const Field field = ReadField(&message);
    if (field.number == number && field.value.begin + length == field.value.end &&
        memcmp(field.value.begin, text, length) == 0)
      return true;
  }
  return false;
}

// These two return the end of what they wrote.
static char* WriteBytes(char* out, Bytes bytes) {
  memmove(out, bytes.begin, bytes.end - bytes.begin);
  return out + (bytes.end - bytes.begin);
}

static char* WriteField(char* out, int number, Bytes value) {
  *out++ = (char)(number << 3 | kDelimited);
  size_t size = value.end - value.begin;
  for (; size >= 0x80; size >>= 7) *out++ = (char)(size | 0x80);
  *out++ = (char)size;
  return WriteBytes(out, value);
}

// ---- The rewrite ----

static bool ShouldStrip(Bytes node, const Names* preserved) {
  for (int i = 0; i < preserved->count; ++i) {
    if (HasField(node, kNodeName, preserved->names[i], preserved->lengths[i])) return false;
  }
  return HasField(node, kNodeOp, "CheckNumerics", strlen("CheckNumerics"));
}

// The new node is shorter, so it is built where the old one would have gone, and then moved up.
static char* WriteIdentity(char* out, Field old) {
  static const char kIdentity[] = "Identity";
  char* const start = out + (old.value.begin - old.whole.begin);
  char* end = WriteField(start, kNodeOp, (Bytes){kIdentity, kIdentity + strlen(kIdentity)});
  for (Bytes rest = old.value; rest.begin < rest.end;) {
    const Field field = ReadField(&rest);
    const bool is_message =
        field.number == kNodeAttr && HasField(field.value, kAttrKey, "message", strlen("message"));
    if (field.number != kNodeOp && !is_message) end = WriteBytes(end, field.whole);
  }
  return WriteField(out, kGraphNode, (Bytes){start, end});
}

static void FreeData(void* data, size_t length) {
  (void)length;
  free(data);
}

static void Optimize(void* state, const TF_Buffer* graph, const TF_GrapplerItem* item,
                     TF_Buffer* optimized, TF_Status* status) {
  (void)state;
  Names preserved;
  size_t storage_size = 0;
  TF_GetNodesToPreserveListSize(item, &preserved.count, &storage_size, status);
  if (TF_GetCode(status) != TF_OK) return;
  preserved.names = (char**)calloc(preserved.count, sizeof(char*));
  preserved.lengths = calloc(preserved.count, sizeof(size_t));
  void* storage = malloc(storage_size);
  TF_GetNodesToPreserveList(item, preserved.names, preserved.lengths, preserved.count, storage,
                            storage_size, status);

  char* const start = malloc(graph->length);
  char* end = start;
  Bytes rest = {graph->data, (const char*)graph->data + graph->length};
  while (rest.begin < rest.end && TF_GetCode(status) == TF_OK) {
    const Field field = ReadField(&rest);
    const bool strips = field.number == kGraphNode && ShouldStrip(field.value, &preserved);
    end = strips ? WriteIdentity(end, field) : WriteBytes(end, field.whole);
  }
  *optimized = (TF_Buffer){start, end - start, FreeData};
  free(storage);
  free(preserved.lengths);
  free((void*)preserved.names);
}

void TF_InitGraph(TP_OptimizerRegistrationParams* params, TF_Status* status) {
  params->struct_size = TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->device_type = "CPU";
  params->optimizer_configs->struct_size = TP_OPTIMIZER_CONFIGS_STRUCT_SIZE;
  params->optimizer->struct_size = TP_OPTIMIZER_STRUCT_SIZE;
  params->optimizer->optimize_func = Optimize;
  TF_SetStatus(status, TF_OK, "");
}
