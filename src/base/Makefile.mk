libbase_la_SOURCES += \
	src/base/assert.h \
	src/base/binding_text.c src/base/binding_text.h \
	src/base/debug/call_history.c src/base/debug/call_history.h \
	src/base/clock.h \
	src/base/compiler.h \
	src/base/copy.c src/base/copy.h \
	src/base/counters.c src/base/counters.h \
	src/base/counterparts.c \
	src/base/events.c src/base/events.h \
	src/base/job.h \
	src/base/list.h \
	src/base/lock.c src/base/lock.h \
	src/base/message.c src/base/message.h \
	src/base/object.c src/base/object.h \
	src/base/memory/pages.c src/base/memory/pages.h \
	src/base/secret.c src/base/secret.h \
	src/base/memory/segment.c src/base/memory/segment.h \
	src/base/settings.c src/base/settings.h \
	src/base/memory/shm_files.c src/base/memory/shm_files.h \
	src/base/memory/sysv_segment.c src/base/memory/sysv_segment.h \
	src/base/socket/acceptor.c src/base/socket/acceptor.h \
	src/base/socket/address.c src/base/socket/address.h \
	src/base/socket/dialer.c src/base/socket/dialer.h \
	src/base/socket/handshake.c src/base/socket/handshake.h \
	src/base/socket/interfaces.c src/base/socket/interfaces.h \
	src/base/socket/ip.c src/base/socket/ip.h \
	src/base/debug/source_line.c src/base/debug/source_line.h \
	src/base/debug/stack.c src/base/debug/stack.h \
	src/base/debug/sanitizers.h \
	src/base/debug/valgrind.h \
	src/base/standard_files.c src/base/standard_files.h \
	src/base/status.c src/base/status.h \
	src/base/subprocess.c src/base/subprocess.h \
	src/base/text.c src/base/text.h \
	src/base/thread.c src/base/thread.h \
	src/base/topology.c src/base/topology.h

EXTRA_DIST += src/base/counters.def src/base/counters src/base/settings.def src/base/settings

unit_sources += tests/unit/base/handshake.c tests/unit/base/lock.c tests/unit/base/object.c tests/unit/base/settings.c
