libverbena_la_SOURCES += \
	src/transport/bounce_buffers.h \
	src/transport/process_set.c src/transport/process_set.h \
	src/transport/ring.h \
	src/transport/self.c src/transport/self.h \
	src/transport/transport.h
