// Runs a model from Go, through cgo and runnel.h.
//
//	export PKG_CONFIG_PATH=PREFIX/lib/pkgconfig LD_LIBRARY_PATH=PREFIX/lib
//	go run . ../shapes_model
package main

/*
#cgo pkg-config: tensorflow
#include <stdlib.h>
#include "tensorflow/c/runnel.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"unsafe"
)

// Model has one input and one output, both of float32. Goroutines may share it.
type Model struct {
	handle        *C.RN_Model
	input, output C.TF_Output
}

// try gives call a status, and returns that as an error.
func try(call func(*C.TF_Status)) error {
	status := C.TF_NewStatus()
	defer C.TF_DeleteStatus(status)
	call(status)
	if C.TF_GetCode(status) != C.TF_OK {
		return errors.New(C.GoString(C.TF_Message(status)))
	}
	return nil
}

// Load takes a SavedModel's folder or a frozen graph.
func Load(path string) (*Model, error) {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	m := &Model{}
	for _, step := range []func(*C.TF_Status){
		func(s *C.TF_Status) { m.handle = C.RN_LoadModel(cPath, nil, nil, s) },
		func(s *C.TF_Status) { m.input = C.RN_ModelInput(m.handle, nil, nil, s) },
		func(s *C.TF_Status) { m.output = C.RN_ModelOutput(m.handle, nil, nil, s) },
	} {
		if err := try(step); err != nil {
			m.Close()
			return nil, err
		}
	}
	return m, nil
}

// Close frees the model.
func (m *Model) Close() { C.RN_DeleteModel(m.handle) }

// floats is a view of a tensor's elements.
func floats(tensor *C.TF_Tensor) []float32 {
	return unsafe.Slice((*float32)(C.TF_TensorData(tensor)), C.TF_TensorElementCount(tensor))
}

// Run takes and returns elements in row-major order.
func (m *Model) Run(shape []int64, values []float32) ([]float32, error) {
	// C may not keep a pointer into Go's memory, so the library allocates the tensor.
	dims := (*C.int64_t)(unsafe.SliceData(shape))
	x := C.TF_AllocateTensor(C.TF_FLOAT, dims, C.int(len(shape)), C.size_t(4*len(values)))
	defer C.TF_DeleteTensor(x)
	if x == nil || len(floats(x)) != len(values) {
		return nil, fmt.Errorf("%d values do not have the shape %v", len(values), shape)
	}
	copy(floats(x), values)

	var y *C.TF_Tensor
	input, output := m.input, m.output
	err := try(func(s *C.TF_Status) {
		session := C.RN_ModelSession(m.handle)
		C.TF_SessionRun(session, nil, &input, &x, 1, &output, &y, 1, nil, 0, nil, s)
	})
	if err != nil {
		return nil, err
	}
	defer C.TF_DeleteTensor(y)
	if C.TF_TensorType(y) != C.TF_FLOAT {
		return nil, errors.New("the output is not of float32")
	}
	return slices.Clone(floats(y)), nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: classify MODEL")
	}
	model, err := Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	pixels := make([]float32, 8*8)
	for i := 1; i < 6; i++ {
		pixels[3*8+i], pixels[i*8+3] = 1, 1
	}
	probabilities, err := model.Run([]int64{1, 8, 8}, pixels)
	if err != nil {
		log.Fatal(err)
	}
	labels := []string{"plus", "cross", "square"}
	fmt.Println("It is a", labels[slices.Index(probabilities, slices.Max(probabilities))])
}
