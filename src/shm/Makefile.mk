libverbena_la_SOURCES += \
	src/shm/abandon.c \
	src/shm/latency_probe.c src/shm/latency_probe.h \
	src/shm/endpoint.c src/shm/endpoint.h \
	src/shm/receive_segment.h \
	src/shm/copy_choice.c src/shm/copy_choice.h \
	src/shm/receive.c \
	src/shm/send.c \
	src/shm/shm.c src/shm/shm.h \
	src/shm/wakeup.c src/shm/wakeup.h \
	src/shm/writer_slot.c src/shm/writer_slot.h \
	src/shm/cma.c

unit_sources += tests/unit/shm/transport.c tests/unit/shm/deaths.c \
	tests/unit/shm/copy_choice.c tests/unit/shm/ring.c \
	tests/unit/shm/bounce_buffers.c tests/unit/shm/latency_probe.c
