check_PROGRAMS += tests/gpu/probe/probe
tests_gpu_probe_probe_SOURCES = \
	tests/gpu/probe/contexts.c \
	tests/gpu/probe/copies.c \
	tests/gpu/probe/device.c \
	tests/gpu/probe/hold.c \
	tests/gpu/probe/host_access.c \
	tests/gpu/probe/ipc.c \
	tests/gpu/probe/kernels.c \
	tests/gpu/probe/main.c \
	tests/gpu/probe/memory.c \
	tests/gpu/probe/pointers.c \
	tests/gpu/probe/probe.h
# The model looks up the CPU build of its kernel.
tests_gpu_probe_probe_LDFLAGS = -export-dynamic
tests_gpu_probe_probe_LDADD = -ldl
