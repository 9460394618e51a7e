libverbena_la_SOURCES += \
	src/core/operator/kernel.h \
	src/core/operator/operator.c src/core/operator/operator.h \
	src/core/operator/reduce.c \
	src/core/operator/scalar.c

# -fopenmp-simd only makes the compiler heed "#pragma omp simd"; it links nothing.
noinst_LTLIBRARIES += libkernels.la
libkernels_la_SOURCES = src/core/operator/avx2.c src/core/operator/avx512.c src/core/operator/vector.c
libkernels_la_CFLAGS = $(AM_CFLAGS) -fopenmp-simd
libverbena_la_LIBADD += libkernels.la

unit_sources += tests/unit/datatype/kernels.c
