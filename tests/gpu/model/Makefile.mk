check_LTLIBRARIES += tests/gpu/model/libcuda.la
tests_gpu_model_libcuda_la_SOURCES = \
	tests/gpu/model/addresses.c \
	tests/gpu/model/backing.c \
	tests/gpu/model/buffers.c \
	tests/gpu/model/context.c \
	tests/gpu/model/copies.c \
	tests/gpu/model/counts.c \
	tests/gpu/model/device.c \
	tests/gpu/model/driver_api.h \
	tests/gpu/model/driver_types.h \
	tests/gpu/model/entry.c \
	tests/gpu/model/event.c \
	tests/gpu/model/faults.c \
	tests/gpu/model/gpudirect.c \
	tests/gpu/model/gpudirect.h \
	tests/gpu/model/handles.c \
	tests/gpu/model/ipc.c \
	tests/gpu/model/launch.c \
	tests/gpu/model/memory.c \
	tests/gpu/model/model.h \
	tests/gpu/model/module.c \
	tests/gpu/model/pointers.c \
	tests/gpu/model/pools.c \
	tests/gpu/model/stream.c \
	tests/gpu/model/traits.c \
	tests/gpu/model/vmm.c
# Without -rpath, libtool makes an archive of a library that is not installed.
tests_gpu_model_libcuda_la_LDFLAGS = -version-info 1 -rpath $(abs_builddir) -Wl,-z,nodelete
tests_gpu_model_libcuda_la_LIBADD = -ldl

check_LTLIBRARIES += tests/gpu/model/libcudart.la
tests_gpu_model_libcudart_la_SOURCES = \
	tests/gpu/model/runtime/cuda_runtime_api.h \
	tests/gpu/model/runtime/runtime.c
tests_gpu_model_libcudart_la_LDFLAGS = -version-info 13 -rpath $(abs_builddir)
tests_gpu_model_libcudart_la_LIBADD = -ldl

# For ./dev: the model, the CPU build of the library's kernels, and the probe.
.PHONY: gpu-model
gpu-model: $(filter tests/gpu/%,$(check_LTLIBRARIES)) tests/gpu/probe/probe
